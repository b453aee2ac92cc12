//! Joints, and what hangs from them.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3};

use crate::{Clip, ContentError, Transform};

/// The most joints that a skeleton may have.
pub const MAX_JOINTS: usize = 256;

/// How a vertex, a plant or a structure follows a skeleton.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Skin {
    /// Indices into [`Skeleton::joints`].
    pub joints: [u16; 4],
    /// They add up to 1.
    pub weights: [f32; 4],
}

impl Skin {
    /// Follows the first joint alone.
    pub const ROOT: Self = Self::rigid(0);

    /// Follows one joint alone.
    pub const fn rigid(joint: u16) -> Self {
        Self { joints: [joint, 0, 0, 0], weights: [1.0, 0.0, 0.0, 0.0] }
    }

    /// The four strongest of any number of influences, strongest first and scaled to add up to 1.
    pub fn blend(influences: impl IntoIterator<Item = (u16, f32)>) -> Self {
        let mut sums = [(0, 0.0_f32); 12];
        for (joint, weight) in influences.into_iter().filter(|&(_, weight)| weight > 0.0 && weight.is_finite()) {
            if let Some(sum) = sums.iter_mut().find(|sum| sum.0 == joint || sum.1 == 0.0) {
                *sum = (joint, sum.1 + weight);
            } else if let Some(weakest) = sums.iter_mut().min_by(|a, b| a.1.total_cmp(&b.1)).filter(|w| w.1 < weight) {
                *weakest = (joint, weight);
            }
        }
        sums.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let total: f32 = sums[..4].iter().map(|sum| sum.1).sum();
        if !total.is_normal() {
            return Self::ROOT;
        }
        Self { joints: std::array::from_fn(|i| sums[i].0), weights: std::array::from_fn(|i| sums[i].1 / total) }
    }

    /// From rest space to the space of `joint_matrices`. A joint that they lack stays at rest.
    pub fn matrix(&self, joint_matrices: &[Mat4]) -> Mat4 {
        self.influences().fold(Mat4::ZERO, |sum, (joint, weight)| {
            sum + *joint_matrices.get(joint as usize).unwrap_or(&Mat4::IDENTITY) * weight
        })
    }

    /// Where a point in rest space is in the pose.
    pub fn transform_point(&self, joint_matrices: &[Mat4], point: Vec3) -> Vec3 {
        self.influences()
            .map(|(joint, weight)| {
                joint_matrices.get(joint as usize).map_or(point, |m| m.transform_point3(point)) * weight
            })
            .sum()
    }

    pub(crate) fn influences(&self) -> impl Iterator<Item = (u16, f32)> {
        self.joints.into_iter().zip(self.weights).filter(|&(_, weight)| weight != 0.0)
    }

    pub(crate) fn fits(&self, joint_count: usize) -> bool {
        self.joints.iter().all(|&joint| (joint as usize) < joint_count)
            && (self.weights.iter().sum::<f32>() - 1.0).abs() < 0.01
    }
}

/// One bone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Joint {
    /// For messages, and for finding it.
    pub name: String,
    /// An earlier joint, or `None` for a root.
    pub parent: Option<u16>,
    /// Relative to the parent, in the pose that the host's mesh is modelled in.
    pub rest: Transform,
}

impl Joint {
    /// A joint at `rest`, below `parent`.
    pub fn new(name: impl Into<String>, parent: Option<u16>, rest: Transform) -> Self {
        Self { name: name.into(), parent, rest }
    }
}

/// A tree of joints. Posing it gives *joint matrices*, which take rest space to the pose.
#[derive(Clone, Debug, PartialEq)]
pub struct Skeleton {
    joints: Vec<Joint>,
    inverse_rest: Vec<Mat4>,
}

impl Skeleton {
    /// Takes 1 to [`MAX_JOINTS`] joints, each after its parent.
    pub fn new(joints: Vec<Joint>) -> Result<Self, ContentError> {
        ContentError::check_count("joints", joints.len(), MAX_JOINTS)?;
        if joints.is_empty() {
            return Err(ContentError::invalid("skeleton", "it has no joints"));
        }
        let mut rest: Vec<Mat4> = Vec::with_capacity(joints.len());
        for joint in &joints {
            let invalid = |problem| ContentError::invalid(format!("joint \"{}\"", joint.name), problem);
            let parent = joint.parent.map_or(Some(&Mat4::IDENTITY), |parent| rest.get(parent as usize));
            let matrix = *parent.ok_or_else(|| invalid("it must come after its parent"))? * joint.rest.matrix();
            if !matrix.inverse().is_finite() {
                return Err(invalid("its rest transform is not finite, or has a scale of zero"));
            }
            rest.push(matrix);
        }
        Ok(Self { joints, inverse_rest: rest.iter().map(Mat4::inverse).collect() })
    }

    /// One joint at the origin, for a host that does not bend.
    pub fn rigid() -> Self {
        let root = Joint { name: "root".into(), parent: None, rest: Transform::IDENTITY };
        Self { joints: vec![root], inverse_rest: vec![Mat4::IDENTITY] }
    }

    /// Its joints, parents first.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// Writes the joint matrices for `seconds` into a looping clip.
    ///
    /// # Panics
    /// If `out` is shorter than the list of joints.
    pub fn pose(&self, clip: &Clip, seconds: f32, out: &mut [Mat4]) {
        self.pose_with(|joint, rest| clip.sample(joint, rest, seconds), out);
    }

    /// Writes the joint matrices for any pose: `local` turns a joint's index and rest transform into its posed one.
    ///
    /// # Panics
    /// If `out` is shorter than the list of joints.
    pub fn pose_with(&self, mut local: impl FnMut(usize, Transform) -> Transform, out: &mut [Mat4]) {
        for (index, joint) in self.joints.iter().enumerate() {
            let matrix = local(index, joint.rest).matrix();
            out[index] = joint.parent.map_or(matrix, |parent| out[parent as usize] * matrix);
        }
        out.iter_mut().zip(&self.inverse_rest).for_each(|(matrix, inverse)| *matrix *= *inverse);
    }
}
