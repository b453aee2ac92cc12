//! The hosts themselves: skinned, instanced, and simpler with distance.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use hemiola_foliage::Host;
use wgpu::vertex_attr_array;

use super::Sight;
use super::instanced::{Instanced, Levels, List};
use super::stats::Work;
use crate::PosedHost;
use crate::bounds::{Sphere, stretch};
use crate::buffer::bind_group;
use crate::garden::hosts::Hosts;
use crate::model::{Model, Vertex, levels, pack_skin};
use crate::pass::PassSetup;
use crate::pipeline::{Finish, Layer, Program, per_instance, per_vertex, storage_layout};

/// The share of a host's radius that casts a blob; the rest is taken for limbs.
const BULK: f32 = 0.55;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct SkinnedVertex {
    vertex: Vertex,
    joints: [u8; 4],
    weights: [u8; 4],
}

const PROGRAM: Program = Program {
    source: hemiola_shaders::HOSTS,
    entry: "host",
    buffers: &[
        per_vertex::<SkinnedVertex>(&vertex_attr_array![
            0 => Float32x3, 1 => Snorm8x4, 2 => Unorm8x4, 3 => Float32x2, 4 => Uint8x4, 5 => Unorm8x4
        ]),
        per_instance::<u32>(&vertex_attr_array![8 => Uint32]),
    ],
    storage: 1,
    layer: Layer::Solid,
};

struct Body {
    host: Arc<Host>,
    levels: Levels,
    /// The longest side of its box at rest.
    length: f32,
    /// Each joint that moves any vertex, with a sphere around those vertices at rest.
    bones: Vec<(usize, Sphere)>,
}

pub(super) struct Bodies {
    /// An instance is the index of its first joint in the gardens' joint buffer.
    pub instanced: Instanced<SkinnedVertex, u32>,
    bodies: Vec<Body>,
    joints: Option<(wgpu::Buffer, wgpu::BindGroup)>,
    posed: Vec<Sphere>,
    /// Around each host in view.
    seen: Vec<Sphere>,
}

impl Bodies {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            instanced: Instanced::new(device),
            bodies: Vec::new(),
            joints: None,
            posed: Vec::new(),
            seen: Vec::new(),
        }
    }

    fn find(&self, host: &Arc<Host>) -> Option<usize> {
        self.bodies.iter().position(|body| Arc::ptr_eq(&body.host, host))
    }

    fn load(&mut self, host: &Arc<Host>) {
        let model = Model::new(host.mesh());
        let mut moved = vec![Vec::new(); host.skeleton().joints().len()];
        for corner in model.corners() {
            for (joint, _) in corner.skin.joints.into_iter().zip(corner.skin.weights).filter(|pair| pair.1 > 0.0) {
                moved[joint as usize].push(Sphere::point(corner.position));
            }
        }
        let bones = moved.into_iter().enumerate().filter(|(_, points)| !points.is_empty());
        let bones = bones.map(|(joint, points)| (joint, Sphere::around(points.into_iter()))).collect();

        let length = model.size();
        let levels = self.instanced.add_levels(&levels::of_body(model), |corner, vertex| {
            let (joints, weights) = pack_skin(corner.skin);
            SkinnedVertex { vertex, joints, weights }
        });
        self.bodies.push(Body { host: Arc::clone(host), levels, length, bones });
    }

    /// `uploaded` must hold the joints of these `hosts`.
    pub fn gather(
        &mut self,
        device: &wgpu::Device,
        hosts: &[PosedHost<'_>],
        uploaded: &Hosts,
        sight: &Sight,
        casters: &mut Vec<Sphere>,
    ) {
        let shapes = || hosts.iter().filter_map(|host| host.garden.preset().host());
        if shapes().any(|shape| self.find(shape).is_none()) {
            *self = Self::new(device);
            for shape in shapes() {
                if self.find(shape).is_none() {
                    self.load(shape);
                }
            }
        }
        let joints = &uploaded.joints.raw;
        if self.joints.as_ref().is_none_or(|(bound, _)| bound != joints) {
            let bindings = bind_group(device, &storage_layout(device, 1), &[joints.as_entire_binding()]);
            self.joints = Some((joints.clone(), bindings));
        }

        self.instanced.clear();
        self.seen.clear();
        for &(index, first_joint) in &uploaded.posed {
            let host = &hosts[index];
            let Some(body) = host.garden.preset().host().and_then(|shape| self.find(shape)) else { continue };
            let body = &self.bodies[body];
            self.posed.clear();
            self.posed.extend(body.bones.iter().map(|(joint, sphere)| sphere.transformed(&host.joint(*joint))));
            let sphere = Sphere::around(self.posed.iter().copied());
            let (length, seen) = (body.length * stretch(&host.joint(0)), sight.pixels_per_metre(sphere));
            if sight.sees(sphere) {
                self.instanced.push(List::Opaque, body.levels.at(length * seen), first_joint, uploaded.mirrored);
                self.seen.push(sphere);
            }
            if sight.sees_shadow(sphere) {
                // With a finer mesh than the one that is seen, a host would shade itself.
                for (list, mapped) in sight.shadow_maps(sphere) {
                    self.instanced.push(
                        list,
                        body.levels.at(length * seen.min(mapped)),
                        first_joint,
                        uploaded.mirrored,
                    );
                }
                casters.push(sphere);
            }
        }
    }

    /// The bulk of each host in view, nearest to `eye` first.
    pub fn blobs(&mut self, eye: Vec3) -> impl Iterator<Item = Sphere> {
        self.seen.sort_unstable_by(|a, b| a.centre.distance_squared(eye).total_cmp(&b.centre.distance_squared(eye)));
        self.seen.iter().map(|&sphere| Sphere { radius: sphere.radius * BULK, ..sphere })
    }

    pub fn programs(&self) -> impl Iterator<Item = (Program, Finish)> {
        self.instanced.programs(PROGRAM)
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, setup: &PassSetup, list: List) -> Work {
        pass.set_bind_group(1, self.joints.as_ref().map(|(_, bindings)| bindings), &[]);
        self.instanced.draw(pass, setup, &PROGRAM, list)
    }
}
