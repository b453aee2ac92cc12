//! A garden on a ribbon, a ground, and an animation system of the user's own.

use glam::{Mat4, Vec2, Vec3};
use hemiola_foliage::{
    ContentError, Cover, GroundPlan, Host, Joint, Mesh, Preset, Raster, Scatter, Skeleton, Skin, Transform,
};

/// As many as own.wgsl has.
pub const JOINTS: usize = 9;

/// The joint matrices: a wave that travels along the ribbon.
pub fn pose(seconds: f32) -> [Mat4; JOINTS] {
    std::array::from_fn(|joint| Mat4::from_translation(Vec3::Y * (joint as f32 * 0.8 - seconds).sin()))
}

/// The same ribbon as the shader draws. A preset needs it to attach each plant to the right joints.
fn ribbon() -> Result<Host, ContentError> {
    let mut mesh = Mesh::new("ribbon");
    for joint in 0..JOINTS as u16 {
        mesh.positions.extend([-2.0, 2.0].map(|z| Vec3::new(f32::from(joint) * 2.0 - 8.0, 0.0, z)));
        mesh.skins.extend([Skin::rigid(joint); 2]);
    }
    mesh.indices = (0..JOINTS as u32 - 1).flat_map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 2 * quad + corner)).collect();
    let joint = |index| Joint::new(format!("joint {index}"), None, Transform::IDENTITY);
    Host::new(mesh, Skeleton::new((0..JOINTS).map(joint).collect())?, Vec::new())
}

fn cone(height: f32, radius: f32, color: [f32; 4]) -> Mesh {
    let mut mesh = Mesh::new("cone");
    let rim =
        |step: u8| Mat4::from_rotation_y((f32::from(step % 6) * 60.0).to_radians()).transform_point3(Vec3::X * radius);
    for step in 0..6 {
        mesh.push_triangle([rim(step), rim(step + 1), Vec3::Y * height], color);
    }
    mesh
}

/// What `hemiola ground build` makes from pictures, made in code: a valley with grass, and pines on its heights.
pub fn valley() -> GroundPlan {
    let height = |index: u16| {
        let at = Vec2::new(f32::from(index % 65), f32::from(index / 65)) - 32.0;
        ((at.length() / 32.0).powi(2) * (1.0 + 0.4 * (at.x * 0.3).sin()) * 20_000.0) as u16
    };
    let heights = Raster { size: [65, 65], values: (0..65 * 65).map(height).collect() };
    let mut plan = GroundPlan::new(Vec2::splat(128.0), heights, [0.0, 30.0]);
    let mut pines = (Scatter::new("wood", [cone(4.0, 1.0, [0.04, 0.2, 0.1, 1.0])], 0.05), Cover::default());
    (pines.0.scale, pines.1.heights) = ([0.7, 1.4], [1.0, 30.0]);
    let mut grass = (Scatter::new("grass", [cone(0.4, 0.04, [0.2, 0.4, 0.08, 1.0])], 12.0), Cover::default());
    (grass.0.clump, grass.0.unevenness, grass.1.lean) = (8, 1.0, 1.0);
    plan.kinds = vec![pines, grass];
    plan
}

pub fn preset() -> Result<Preset, ContentError> {
    let mut layout = Preset::builder("serpent");
    layout.host(ribbon()?);
    let pine = (layout.species(cone(1.8, 0.45, [0.04, 0.3, 0.1, 1.0])), layout.kind("wood", 5.0, 20.0));
    let bloom = (layout.species(cone(0.4, 0.13, [0.9, 0.45, 0.08, 1.0])), layout.kind("petals", 30.0, 4.0));
    for index in 0..500u16 {
        let (species, kind) = if index % 13 == 0 { pine } else { bloom };
        let spread = |step: f32| (f32::from(index) * step).fract() - 0.5;
        layout.plant(species, kind, Transform::at(Vec3::new(spread(0.7549) * 15.4, 0.0, spread(0.5698) * 3.4)));
    }
    layout.build()
}
