//! How the members of a crowd move their bodies, as data that is baked into their vertices.

use glam::{Mat3, Vec3};

/// A cycle that swings a mesh's vertices, without a skeleton. The mesh faces +Z, with its feet at the origin.
///
/// Lengths are shares of the mesh's size, so one motion suits animals of any size. The default does not move.
///
/// ```
/// # use hemiola_render::{Motion, glam::{Mat3, Vec3}};
/// // A fish: its tail, at -Z, swings from side to side by a fifth of its length.
/// let mut swim = Motion::default();
/// swim.swing = Mat3::from_cols(Vec3::ZERO, Vec3::ZERO, Vec3::X * 0.2);
/// (swim.rate, swim.weight, swim.weight_slope, swim.idle) = (1.5, 0.3, Vec3::NEG_Z, 0.4);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Motion {
    /// Cycles a second for an animal of 1 m. Larger ones are slower by the square root of their size.
    pub rate: f32,
    /// Times the mesh's width, height and length, this is how far a vertex of weight 1 swings.
    pub swing: Mat3,
    /// The weight of a vertex at the origin. A weight below 0 counts as 0.
    pub weight: f32,
    /// How the weight grows over the mesh's width (outwards, on either side), height and length.
    pub weight_slope: Vec3,
    /// How many cycles the nose is ahead of the tail.
    pub ripple: f32,
    /// Whether the front left and the rear right swing against the other two quarters.
    pub diagonal: bool,
    /// How high the whole body bounces, twice a cycle, as a share of its height.
    pub hop: f32,
    /// How much of the motion remains when the animal stands still, from 0 to 1.
    pub idle: f32,
}

impl Default for Motion {
    fn default() -> Self {
        let (swing, weight_slope) = (Mat3::ZERO, Vec3::ZERO);
        Self { rate: 1.0, swing, weight: 1.0, weight_slope, ripple: 0.0, diagonal: false, hop: 0.0, idle: 0.0 }
    }
}

impl Motion {
    /// For a vertex of a mesh whose box runs from `low` to `high`: its swing, its delay in cycles, and the rhythm.
    pub(super) fn at(&self, at: Vec3, low: Vec3, high: Vec3) -> (Vec3, f32, Vec3) {
        let size = (high - low).max(Vec3::splat(1e-3));
        let weight = (self.weight + self.weight_slope.dot(at.with_x(at.x.abs()) / size)).max(0.0);
        let opposed = self.diagonal && (at.x > 0.0) != (at.z > low.z.midpoint(high.z));
        let rhythm = Vec3::new(self.rate / size.max_element().sqrt(), self.hop * size.y, self.idle);
        (self.swing * size * weight, self.ripple * at.z / size.z + 0.5 * f32::from(opposed), rhythm)
    }
}

/// A ready-made [`Motion`], to use as it is or to start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gait {
    /// Swings whatever is near the ground, in diagonal pairs.
    Walk,
    /// Bounds along.
    Hop,
    /// Flaps whatever reaches out sideways.
    Fly,
    /// Ripples from head to tail.
    Slither,
}

impl From<Gait> for Motion {
    fn from(gait: Gait) -> Self {
        let (still, none) = (Self::default(), Vec3::ZERO);
        match gait {
            Gait::Walk => {
                let swing = Mat3::from_cols(none, Vec3::Z * 0.2, none);
                Self { rate: 1.43, swing, weight_slope: Vec3::Y * -2.5, diagonal: true, hop: 0.03, ..still }
            }
            Gait::Hop => Self { rate: 0.72, hop: 0.6, ..still },
            Gait::Fly => {
                let swing = Mat3::from_cols(Vec3::Y * 0.8, none, none);
                Self { rate: 1.86, swing, weight: -0.08, weight_slope: Vec3::X, idle: 1.0, ..still }
            }
            Gait::Slither => {
                Self { rate: 1.15, swing: Mat3::from_cols(none, none, Vec3::X * 0.09), ripple: 1.0, idle: 0.2, ..still }
            }
        }
    }
}
