//! The footprint of an obstacle.

use glam::{Vec2, vec2};

/// A circle, a rectangle, or a rectangle with round corners, on the ground. Points are the world's (x, z).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    center: Vec2,
    half_size: Vec2,
    /// The unit direction of its own x axis.
    axis: Vec2,
    radius: f32,
}

impl Shape {
    /// A circle.
    pub fn circle(center: Vec2, radius: f32) -> Self {
        Self { center, half_size: Vec2::ZERO, axis: Vec2::X, radius }
    }

    /// A rectangle, turned by `yaw` radians about the world's Y axis: a positive yaw turns +x toward −z.
    pub fn rectangle(center: Vec2, half_size: Vec2, yaw: f32) -> Self {
        // Unlike glam's, this sine is the same on every platform.
        let (sin, cos) = libm::sincosf(-yaw);
        Self { center, half_size: half_size.abs(), axis: Vec2::new(cos, sin), radius: 0.0 }
    }

    /// This shape with a margin all round, such as an agent's radius.
    #[must_use]
    pub fn grown(self, margin: f32) -> Self {
        Self { radius: self.radius + margin, ..self }
    }

    /// The lowest and highest corners of the box around it.
    pub fn bounds(&self) -> (Vec2, Vec2) {
        let reach = self.axis.abs() * self.half_size.x + self.axis.perp().abs() * self.half_size.y + self.radius;
        (self.center - reach, self.center + reach)
    }

    /// The distance from its edge, which is negative inside.
    pub fn distance(&self, point: Vec2) -> f32 {
        let beyond = self.local(point).abs() - self.half_size;
        beyond.max(Vec2::ZERO).length() + beyond.max_element().min(0.0) - self.radius
    }

    /// The nearest point that is not inside.
    pub fn push_out(&self, point: Vec2) -> Vec2 {
        let depth = -self.distance(point);
        if depth > 0.0 {
            let local = self.local(point);
            let beyond = local.abs() - self.half_size;
            let nearest_side = if beyond.x > beyond.y { Vec2::X } else { Vec2::Y };
            let outward = beyond.max(Vec2::ZERO).normalize_or(nearest_side) * local.signum();
            point + self.axis.rotate(outward) * depth
        } else {
            point
        }
    }

    fn local(&self, point: Vec2) -> Vec2 {
        let offset = point - self.center;
        vec2(offset.dot(self.axis), offset.dot(self.axis.perp()))
    }
}
