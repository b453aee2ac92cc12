//! Meshes and gardens for the tests.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Mat4, Quat, Vec3};
use hemiola_foliage::{Garden, Host, Joint, KindId, Material, Mesh, Part, Preset, Skeleton, Skin, Texture, Transform};

pub const RED: [f32; 4] = [0.8, 0.0, 0.0, 1.0];
pub const GREEN: [f32; 4] = [0.0, 0.8, 0.0, 1.0];
pub const WOOD: KindId = KindId(0);
pub const BERRIES: KindId = KindId(1);

/// A closed spindle, one metre tall, with `4 * sides` triangles.
pub fn bush(color: [f32; 4], sides: u8) -> Mesh {
    let mut mesh = Mesh::new("bush");
    for side in 0..sides {
        let at = |step: u8, radius: f32, y: f32| {
            let (sin, cos) = (f32::from((side + step) % sides) * TAU / f32::from(sides)).sin_cos();
            Vec3::new(sin * radius, y, cos * radius)
        };
        let (low, high) = ([0, 1].map(|step| at(step, 0.35, 0.3)), [0, 1].map(|step| at(step, 0.25, 0.7)));
        for corners in [
            [Vec3::ZERO, low[1], low[0]],
            [low[0], low[1], high[1]],
            [low[0], high[1], high[0]],
            [high[0], high[1], Vec3::Y],
        ] {
            mesh.push_triangle(corners, color);
        }
    }
    mesh
}

/// A red trunk, and above it a two-metre square of green leaves whose left half is cut out.
pub fn tree() -> Mesh {
    let rgba = (0..64).flat_map(|texel| [0, 230, 0, if texel % 8 < 4 { 40 } else { 200 }]).collect();
    let texture = Some(Arc::new(Texture { width: 8, height: 8, rgba }));
    let (mut material, mut leaves) = (Material::default(), Mesh::new("leaves"));
    (material.texture, material.alpha_cutoff, material.double_sided) = (texture, 0.4, true);
    leaves.uvs = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]].map(glam::Vec2::from).to_vec();
    leaves.positions = leaves.uvs.iter().map(|uv| Vec3::new(uv.x * 2.0 - 1.0, 3.0 - uv.y * 2.0, 0.0)).collect();
    leaves.indices = vec![0, 1, 2, 0, 2, 3];
    leaves.parts = vec![Part { indices: 0..6, material }];
    let mut tree = bush(RED, 4);
    tree.append(&leaves, Mat4::IDENTITY);
    tree
}

/// Plants of one kind, without a host.
pub fn garden_of(mesh: Mesh, placements: impl IntoIterator<Item = Transform>) -> Garden {
    let mut layout = Preset::builder("test");
    let (species, wood) = (layout.species(mesh), layout.kind("wood", 1.0, 10.0));
    for placement in placements {
        layout.plant(species, wood, placement);
    }
    Garden::new(layout.build().unwrap().into())
}

/// A grey square of `width` metres, whose skin passes from joint 0 to joint 1 across its middle.
pub fn hinged_host(width: f32) -> Host {
    let mut mesh = Mesh::new("host");
    let corner = |x: i8, z: f32| Vec3::new(f32::from(x) / 8.0, 0.0, z) * width;
    for x in -4..4 {
        mesh.push_triangle([corner(x, -0.5), corner(x, 0.5), corner(x + 1, 0.5)], [0.5; 4]);
        mesh.push_triangle([corner(x, -0.5), corner(x + 1, 0.5), corner(x + 1, -0.5)], [0.5; 4]);
    }
    let share = |position: &Vec3| (0.5 + 2.0 * position.x / width).clamp(0.0, 1.0);
    mesh.skins = mesh.positions.iter().map(share).map(|share| Skin::blend([(0, 1.0 - share), (1, share)])).collect();
    let joint = |name: &str, parent| Joint::new(name, parent, Transform::IDENTITY);
    Host::new(mesh, Skeleton::new(vec![joint("hips", None), joint("chest", Some(0))]).unwrap(), Vec::new()).unwrap()
}

/// The joints of [`hinged_host`], with its +X half raised by `angle`.
pub fn bent(angle: f32) -> [Mat4; 2] {
    [Mat4::IDENTITY, Mat4::from_rotation_z(angle)]
}

/// `side` by `side` bushes of two kinds and several sizes, on a hinged host of `width` metres.
pub fn meadow(side: u16, width: f32) -> Arc<Preset> {
    let mut layout = Preset::builder("meadow");
    layout.host(hinged_host(width));
    let species = [layout.species(bush(GREEN, 8)), layout.species(bush(RED, 6))];
    let kinds = [layout.kind("wood", 37.0, 7.3), layout.kind("berries", 111.1, 2.0)];
    for index in 0..u32::from(side).pow(2) {
        let along = |step: u32| ((step as f32 + 0.5) / f32::from(side) - 0.5) * width;
        let transform = Transform {
            translation: Vec3::new(along(index % u32::from(side)), 0.0, along(index / u32::from(side))),
            rotation: Quat::from_rotation_y(index as f32),
            scale: Vec3::splat(0.7 + 0.1 * (index % 7) as f32),
        };
        let which = usize::from(index % 3 == 0);
        layout.plant(species[which], kinds[which], transform);
    }
    layout.build().unwrap().into()
}
