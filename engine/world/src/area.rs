//! Rectangles of ground.

use glam::Vec2;

/// A rectangle of ground along the axes. Its corners are the world's (x, z).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    /// The lowest corner.
    pub min: Vec2,
    /// The highest corner.
    pub max: Vec2,
}

impl Area {
    pub(crate) const EMPTY: Self = Self { min: Vec2::INFINITY, max: Vec2::NEG_INFINITY };

    /// Its longer side in metres.
    pub fn span(&self) -> f32 {
        self.size().max_element()
    }

    /// Its sides in metres.
    pub fn size(&self) -> Vec2 {
        (self.max - self.min).max(Vec2::ZERO)
    }

    /// Its middle.
    pub fn center(&self) -> Vec2 {
        self.min.midpoint(self.max)
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(crate) fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub(crate) fn distance(&self, point: Vec2) -> f32 {
        (self.min - point).max(point - self.max).max(Vec2::ZERO).length()
    }
}
