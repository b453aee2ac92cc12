//! The player's figure: a body with swinging arms and legs.

use glam::{Mat4, Quat, Vec3, vec3};
use groveback_sim::Player;
use hemiola_render::{MeshId, Prop, RenderError, Renderer};

use super::shape::{Shape, rgb, up};

const SKIN: u32 = 0xeab48a;
const LEATHER: u32 = 0x6b4529;
/// Coats tell players apart.
const COATS: [u32; 6] = [0xd9482f, 0x2f7fd9, 0xe8b62a, 0x9a55d1, 0x25b0a0, 0xe86fa8];

pub struct Gardener {
    head_and_pack: MeshId,
    coat: MeshId,
    arm: MeshId,
    leg: MeshId,
}

impl Gardener {
    pub fn new(renderer: &mut Renderer) -> Result<Self, RenderError> {
        let [mut head_and_pack, mut coat, mut arm, mut leg] = std::array::from_fn(|_| Shape::default());
        head_and_pack
            .lathe(up(1.38), up(1.72), 6, &[(0.0, 0.06), (0.3, 0.16), (1.0, 0.16)], SKIN)
            .lathe(up(1.66), up(1.9), 7, &[(0.1, 0.0), (0.0, 0.42), (0.35, 0.19), (0.85, 0.15), (1.0, 0.0)], 0xecd08a)
            .block(vec3(0.0, 1.12, -0.27), vec3(0.38, 0.44, 0.22), LEATHER)
            .spindle([vec3(-0.32, 1.4, -0.27), vec3(0.32, 1.4, -0.27)], 5, 0.5, 0.12, 0x6f9e58);
        coat.lathe(up(0.68), up(1.46), 6, &[(0.0, 0.0), (0.0, 0.3), (0.4, 0.22), (0.85, 0.27), (1.0, 0.0)], 0xffffff)
            .warp(|corner| corner * vec3(1.0, 1.0, 0.78));
        // Limbs hang from their joint.
        arm.lathe(up(0.05), up(-0.6), 4, &[(0.0, 0.0), (0.12, 0.1), (0.9, 0.07), (1.0, 0.0)], 0xffffff);
        leg.lathe(up(0.0), up(-0.68), 4, &[(0.0, 0.13), (1.0, 0.085)], 0x394560);
        leg.block(vec3(0.0, -0.72, 0.04), vec3(0.16, 0.16, 0.28), LEATHER);
        let [head_and_pack, coat, arm, leg] =
            [head_and_pack, coat, arm, leg].map(|part| renderer.add_mesh(&part.mesh()));
        Ok(Self { head_and_pack: head_and_pack?, coat: coat?, arm: arm?, leg: leg? })
    }

    pub fn pose(&self, player: &Player, props: &mut Vec<Prop>) {
        let effort = (player.speed / 5.0).min(1.0);
        let swing = player.stride.sin() * 0.75 * effort;
        let bob = Vec3::Y * 0.05 * effort * (2.0 * player.stride).cos();
        let facing = Quat::from_rotation_y(player.heading) * Quat::from_rotation_x(0.1 * effort);
        let body = Mat4::from_rotation_translation(facing, player.position + bob);
        let coat = rgb(COATS[usize::from(player.id) % COATS.len()]).extend(1.0).to_array();
        props.push(Prop::new(self.head_and_pack, body));
        props.push(Prop::new(self.coat, body).tinted(coat));
        for side in [1.0, -1.0] {
            let limb = |joint: Vec3, angle: f32, spread: f32| {
                let turn = Quat::from_rotation_x(angle * side) * Quat::from_rotation_z(spread * side);
                body * Mat4::from_rotation_translation(turn, joint * vec3(side, 1.0, 1.0))
            };
            props.push(Prop::new(self.arm, limb(vec3(0.26, 1.33, 0.0), -swing, 0.18)).tinted(coat));
            props.push(Prop::new(self.leg, limb(vec3(0.12, 0.8, 0.0), swing, 0.0)));
        }
    }
}
