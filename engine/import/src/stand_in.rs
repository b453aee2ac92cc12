//! Built-in plants for meshes that a table only names.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::Vec3;
use hemiola_foliage::Mesh;

/// Eight directions around Y, without `sin` or `cos`, so that a preset has the same bytes on every platform.
const AROUND: [(f32, f32); 8] = {
    let d = FRAC_1_SQRT_2;
    [(1.0, 0.0), (d, -d), (0.0, -1.0), (-d, -d), (-1.0, 0.0), (-d, d), (0.0, 1.0), (d, d)]
};

/// A tree, a tuft, a rock or a bush, by the words in the name. The name also picks its shade.
pub(crate) fn stand_in(name: &str) -> Mesh {
    let lower = name.to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    let shade = f32::from(lower.bytes().fold(0_u8, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte))) / 255.0;
    let green = [0.04 + 0.2 * shade, 0.28 + 0.16 * shade, 0.09 - 0.05 * shade, 1.0];
    let mut mesh = Mesh::new(name);
    mesh.rigid = crate::rigid::is_rock(name);
    if says(&["tree", "oak", "pine", "birch", "spruce", "palm", "wood"]) {
        revolve(&mut mesh, &[(0.1, 0.0), (0.07, 0.7)], [0.18, 0.1, 0.05, 1.0]);
        revolve(&mut mesh, &[(0.0, 0.6), (0.6, 0.8), (0.45, 1.5), (0.0, 2.0)], green);
    } else if says(&["grass", "fern", "reed", "flower", "weed"]) {
        for (x, z) in AROUND {
            let (side, tip) = (Vec3::new(z, 0.0, -x) * 0.06, Vec3::new(x * 0.3, 0.55, z * 0.3));
            mesh.push_triangle([side, -side, tip], green);
        }
        mesh.parts[0].material.double_sided = true;
    } else {
        let color = if says(&["rock", "stone", "boulder"]) { [0.3, 0.3, 0.3, 1.0] } else { green };
        revolve(&mut mesh, &[(0.25, 0.0), (0.45, 0.35), (0.0, 0.7)], color);
    }
    mesh
}

/// Turns a profile of radii and heights about Y.
fn revolve(mesh: &mut Mesh, profile: &[(f32, f32)], color: [f32; 4]) {
    for (&low, &high) in profile.iter().zip(&profile[1..]) {
        for side in 0..AROUND.len() {
            let point = |(radius, height): (f32, f32), step: usize| {
                let (x, z) = AROUND[(side + step) % AROUND.len()];
                Vec3::new(x * radius, height, z * radius)
            };
            if low.0 > 0.0 {
                mesh.push_triangle([point(low, 0), point(low, 1), point(high, 0)], color);
            }
            if high.0 > 0.0 {
                mesh.push_triangle([point(low, 1), point(high, 1), point(high, 0)], color);
            }
        }
    }
}
