//! The simplest level of detail: a plant's outline in two or three triangles, turned to face the camera.

use glam::{Vec2, Vec3, Vec3Swizzles};
use hemiola_foliage::{Material, Skin};

use super::{Corner, Facet, Model, texture};

impl Model {
    /// A kite for the crown and a spike for any trunk, facing +Z and shaded as if round. `None` if the model is
    /// as simple already, or does not stand over its origin and so cannot be turned about it.
    pub fn card(&self) -> Option<Self> {
        let (low, high) = self.span();
        let width = self.corners().map(|corner| corner.position.xz().length()).fold(0.0, f32::max);
        if self.facets.len() <= 3 || low.midpoint(high).xz().length() > 0.5 * width.max(high.y * 0.5) {
            return None;
        }
        let wide = || self.corners().map(|corner| corner.position).filter(|p| p.xz().length() >= 0.5 * width);
        let shoulder = wide().map(|p| p.y).sum::<f32>() / wide().count() as f32;
        let top = high.y.max(shoulder + 0.3 * width);
        let hem = wide().map(|p| p.y).fold(shoulder, f32::min).min(shoulder - 0.5 * width).max(low.y);
        // What stands on the ground stays thin in a tree, and fans out in a tuft.
        let grounded = self.facets.iter().filter(|facet| facet.corners.iter().any(|corner| corner.position.y <= low.y));
        let foot = grounded.flat_map(|facet| facet.corners).map(|corner| corner.position.xz().length());
        let has_trunk = hem - low.y > 0.2 * (top - low.y) && foot.fold(0.0, f32::max) < 0.4 * width;
        let hem = if has_trunk { hem } else { low.y };

        // Match the mean area seen from the side. Hidden facets count too, so the change is limited.
        let side_on = |facet: &Facet| {
            let sides = if self.materials[facet.material].double_sided { 2.0 } else { 1.0 };
            sides * facet.area() * facet.corners[0].normal.xz().length() / std::f32::consts::PI
        };
        let width =
            (self.facets.iter().map(side_on).sum::<f32>() / (top - hem).max(1e-6)).clamp(0.7 * width, 1.25 * width);

        let tints: Vec<Vec3> = self.materials.iter().map(texture::mean_color).collect();
        let color_near = |height: f32| {
            let (sum, total) = self.facets.iter().fold((Vec3::ZERO, 1e-20), |(sum, total), facet| {
                let away = (facet.centre().y - height) / (top - low.y).max(1e-6);
                let weight = facet.area() / (0.03 + away * away).powi(2);
                (sum + facet.color() * tints[facet.material] * weight, total + weight)
            });
            sum / total
        };
        let extent = self.extent();
        let corner = |x: f32, y: f32, normal: [f32; 3], color: Vec3| Corner {
            position: Vec3::new(x, y, 0.0).clamp_length_max(extent),
            normal: normal.into(),
            color,
            uv: Vec2::ZERO,
            skin: Skin::ROOT,
        };
        let crown = color_near(shoulder.midpoint(top));
        let [left, right] = [-1.0, 1.0].map(|side| corner(side * width, shoulder, [side * 0.6, 0.5, 0.6], crown));
        let mut triangles = vec![
            [left, right, corner(0.0, top, [0.0, 0.9, 0.4], color_near(top))],
            [right, left, corner(0.0, hem, [0.0, -0.1, 1.0], color_near(shoulder))],
        ];
        if has_trunk {
            let bark = color_near(low.y);
            let at = |x: f32, y: f32| corner(x * width, y, [0.0, 0.2, 1.0], bark);
            // Just behind the crown, so that the two never fight over a pixel.
            let tip = Corner { position: Vec3::new(0.0, shoulder, -0.05 * width), ..at(0.0, 0.0) };
            triangles.push([at(-0.2, low.y), at(0.2, low.y), tip]);
        }
        let facets = triangles.into_iter().map(|corners| Facet { corners, material: 0 }).collect();
        // Light shines through a card as it does through the leaves that it stands for.
        let mut material = Material::default();
        material.double_sided = self.materials.iter().all(|material| material.double_sided);
        Some(Self { facets, materials: vec![material] })
    }
}
