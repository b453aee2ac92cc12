//! A map's actors, by their `kind`. Each model fills a cube of 1 m, and is stretched to the actor's size.

use glam::{Mat4, Vec3, Vec3Swizzles, vec3};
use groveback_sim::{Terrain, WorldView};
use hemiola_render::{MeshId, Prop, RenderError, Renderer};
use hemiola_world::{Actor, Runtime, Value};

use super::shape::{Shape, up};

const STONE: u32 = 0x9a978f;
const TIMBER: u32 = 0x7a5030;
const PLANK: u32 = 0xc0925a;
const ROOF: u32 = 0xc8482f;
/// These only mark a place.
const UNSEEN: [&str; 5] = ["", "zone", "script", "start", "path"];

/// Builds a kind's model, as it is when `on`: lit, or for a gate open.
type Build = fn(&mut Shape, bool);

/// The last stands in for any kind that is not here.
const KINDS: [(&str, Build); 14] = [
    ("wall", wall),
    ("hedge", hedge),
    ("pine", pine),
    ("tree", tree),
    ("rock", rock),
    ("stone", stone),
    ("gate", gate),
    ("lamp", lamp),
    ("beacon", beacon),
    ("plate", plate),
    ("crate", open_box),
    ("chest", chest),
    ("hut", hut),
    ("box", |shape, _| _ = shape.block(up(0.5), Vec3::ONE, 0xb0b0b8)),
];

pub struct Actors {
    /// Off and on, for each of [`KINDS`].
    models: Vec<[MeshId; 2]>,
}

/// Where an actor stands: in a map, y counts from the ground.
pub fn place(actor: &Actor, terrain: &Terrain) -> Vec3 {
    let at = actor.transform.position;
    at + Vec3::Y * terrain.height(at.x, at.z)
}

impl Actors {
    pub fn new(renderer: &mut Renderer) -> Result<Self, RenderError> {
        let mut add = |build: Build, on| {
            let mut shape = Shape::default();
            build(&mut shape, on);
            renderer.add_mesh(&shape.mesh())
        };
        let models = KINDS.iter().map(|&(_, build)| Ok([add(build, false)?, add(build, true)?]));
        Ok(Self { models: models.collect::<Result<_, RenderError>>()? })
    }

    /// Adds the loaded actors around `eye`. `level` is the quality, from 0 to 1.
    pub fn place(&self, game: WorldView<'_>, runtime: &Runtime, eye: Vec3, level: f32, props: &mut Vec<Prop>) {
        let (terrain, loading_range) = (game.terrain(), runtime.world().settings().loading_range);
        for actor in runtime.actors().filter(|actor| !actor.hidden && !UNSEEN.contains(&&*actor.kind)) {
            let size = if actor.size == Vec3::ZERO { Vec3::ONE } else { actor.size.max(Vec3::splat(0.05)) };
            let (at, size) = (place(actor, terrain), size * actor.transform.scale);
            // They sink away before they unload, and small ones sooner, so none pops.
            let seen_from = (30.0 + 8.0 * size.max_element()) * (1.0 + 3.0 * level);
            let share =
                (at.distance(eye) / seen_from).max(at.xz().distance(game.player().position.xz()) / loading_range);
            let height = (8.0 * (1.0 - share)).min(1.0);
            if height < 0.05 {
                continue;
            }
            let kind = KINDS.iter().position(|(name, _)| *name == actor.kind).unwrap_or(KINDS.len() - 1);
            let on = if actor.kind == "gate" {
                !actor.solid
            } else {
                actor.properties.get("lit") == Some(&Value::Bool(true))
            };
            let mut transform =
                Mat4::from_scale_rotation_translation(size * vec3(1.0, height, 1.0), actor.transform.rotation, at);
            if matches!(&*actor.kind, "wall" | "hedge" | "gate" | "plate" | "crate") {
                // Long or flat things are sheared to follow the slope.
                for axis in [&mut transform.x_axis, &mut transform.z_axis] {
                    let [ahead, behind] = [0.5, -0.5].map(|side| at + axis.truncate() * side);
                    axis.y += terrain.height(ahead.x, ahead.z) - terrain.height(behind.x, behind.z);
                }
            }
            props.push(Prop::new(self.models[kind][usize::from(on)], transform));
        }
    }
}

fn glow(on: bool) -> u32 {
    if on { 0xffd84a } else { 0x4a4f58 }
}

fn wall(shape: &mut Shape, _: bool) {
    shape.block(up(0.25), vec3(1.0, 1.3, 0.9), STONE).block(up(0.95), vec3(1.0, 0.1, 1.15), 0x7f7d7a);
}

fn hedge(shape: &mut Shape, _: bool) {
    shape.block(up(0.35), vec3(1.0, 1.3, 1.1), 0x3d7a3c).warp(|at| at * vec3(1.0, 1.0, 1.0 - 0.3 * at.y));
}

/// The trunk is the footprint, so the crown reaches beyond the cube.
fn pine(shape: &mut Shape, _: bool) {
    shape.spike(up(-0.1), up(0.5), 4, 0.5, 0x5d4030).spike(up(0.24), up(0.76), 6, 2.1, 0x2f6b48).spike(
        up(0.52),
        up(1.0),
        6,
        1.5,
        0x3a7d50,
    );
}

fn tree(shape: &mut Shape, _: bool) {
    shape.spike(up(-0.1), up(0.8), 4, 0.5, 0x6b4a32).lathe(
        up(0.38),
        up(1.0),
        6,
        &[(0.0, 0.0), (0.25, 2.3), (0.7, 1.9), (1.0, 0.0)],
        0x6aa843,
    );
}

fn rock(shape: &mut Shape, _: bool) {
    shape
        .lathe(up(-0.3), up(1.0), 6, &[(0.0, 0.58), (0.7, 0.42), (1.0, 0.0)], 0xa09e9f)
        .warp(|at| at + vec3(0.08 * at.y, 0.1 * (9.0 * at.x + 5.0 * at.z).sin(), 0.0));
}

fn stone(shape: &mut Shape, on: bool) {
    shape
        .block(up(0.42), vec3(1.0, 1.16, 1.0), 0x8c909a)
        .block(up(0.55), vec3(0.2, 0.3, 1.06), if on { 0x8ff0ff } else { 0x666b76 })
        .warp(|at| vec3(at.x * (1.0 - 0.3 * at.y), at.y * (1.0 + 0.1 * at.x), at.z * (1.0 - 0.3 * at.y)));
}

/// Open, its leaves have slid aside behind the posts.
fn gate(shape: &mut Shape, on: bool) {
    let leaf = vec3(if on { 0.74 } else { 0.245 }, 0.42, if on { -1.3 } else { 0.0 });
    shape.block(up(1.12), vec3(1.2, 0.08, 1.8), ROOF).both_sides(|half| {
        half.block(vec3(0.53, 0.45, 0.0), vec3(0.08, 1.3, 1.4), TIMBER).block(leaf, vec3(0.48, 0.8, 0.4), PLANK).block(
            leaf,
            vec3(0.48, 0.08, 0.6),
            TIMBER,
        )
    });
}

fn lamp(shape: &mut Shape, on: bool) {
    shape
        .lathe(up(-0.1), up(0.75), 4, &[(0.0, 0.26), (1.0, 0.14)], TIMBER)
        .lathe(up(0.72), up(0.9), 4, &[(0.0, 0.0), (0.0, 0.45), (1.0, 0.6)], glow(on))
        .lathe(up(0.9), up(1.0), 4, &[(0.0, 0.0), (0.0, 0.85), (1.0, 0.0)], ROOF);
}

fn beacon(shape: &mut Shape, on: bool) {
    shape.lathe(up(-0.1), up(0.75), 6, &[(0.0, 0.55), (0.85, 0.3), (1.0, 0.55), (1.0, 0.0)], STONE);
    if on {
        shape.spindle([up(0.72), up(1.15)], 5, 0.3, 0.42, 0xff8a1f).spindle(
            [up(0.72), vec3(0.2, 0.98, 0.2)],
            4,
            0.3,
            0.4,
            glow(on),
        );
    } else {
        shape.spike(up(0.75), up(0.85), 5, 0.4, TIMBER);
    }
}

fn plate(shape: &mut Shape, on: bool) {
    shape.lathe(up(-1.5), up(0.8), 8, &[(0.0, 0.56), (1.0, 0.52), (1.0, 0.0)], STONE).lathe(
        up(0.8),
        up(1.0),
        8,
        &[(0.0, 0.38), (1.0, 0.36), (1.0, 0.0)],
        glow(on),
    );
}

/// A low bin that a player can step into.
fn open_box(shape: &mut Shape, _: bool) {
    shape
        .block(up(0.0), vec3(0.96, 0.3, 0.96), TIMBER)
        .block(vec3(0.0, 0.4, -0.47), vec3(1.0, 1.2, 0.06), PLANK)
        .both_sides(|half| half.block(vec3(0.47, 0.3, 0.0), vec3(0.06, 1.0, 1.0), PLANK))
        .block(vec3(0.0, 1.3, -0.5), vec3(0.06, 1.4, 0.06), TIMBER)
        .block(vec3(0.0, 1.9, -0.45), vec3(0.5, 0.6, 0.04), 0xffd84a);
}

fn chest(shape: &mut Shape, _: bool) {
    shape.block(up(0.4), vec3(1.0, 1.2, 1.0), TIMBER).block(up(0.62), vec3(1.04, 0.12, 1.06), 0xffc928);
}

fn hut(shape: &mut Shape, _: bool) {
    let (eave, ridge) = (vec3(0.62, 0.5, 0.6), vec3(0.0, 1.0, 0.6));
    let behind = |corner: Vec3| corner.with_z(-corner.z);
    shape
        .block(up(0.15), vec3(1.0, 0.86, 1.0), 0xf3e6c8)
        .block(vec3(0.0, 0.14, 0.5), vec3(0.24, 0.6, 0.03), TIMBER)
        .block(up(0.34), vec3(1.02, 0.16, 0.24), 0x46586a)
        .both_sides(|half| half.sheet(&[eave, behind(eave), behind(ridge), ridge], ROOF));
    for z in [0.5, -0.5] {
        shape.face(&[vec3(-z, 0.58, z), vec3(z, 0.58, z), vec3(0.0, 0.98, z)], PLANK);
    }
}
