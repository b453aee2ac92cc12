//! What can be traded for frame time.

/// What casts and receives shadows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shadows {
    /// No shadow pass.
    Off,
    /// The six nearest hosts darken the terrain and the plants with a soft blob, at next to no cost.
    Blobs,
    /// Hosts and props shade the terrain and the plants, from a small map.
    Hosts,
    /// Terrain, hosts, props, plants and animals shade everything, from four cascades with soft edges.
    All,
}

/// The settings that trade looks for frame time. Any of them may change from one frame to the next.
///
/// The numbers of the named levels and of the ladder may be tuned from release to release.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quality {
    /// Scales the distances at which terrain, hosts and animals get simpler, and at which small things vanish. Above 2
    /// it makes plants finer too.
    pub detail: f32,
    /// Scales the distance at which gardens begin to thin.
    pub plant_density: f32,
    /// Multiplies `plant_density` for [ground cover](crate::View::ground_cover).
    pub ground_cover: f32,
    /// Where the fog becomes opaque, in metres.
    pub view_distance: f32,
    /// What casts and receives shadows.
    pub shadows: Shadows,
    /// Cloud shadows, mist, and a sky that is painted for each pixel.
    pub weather: bool,
    /// See [`GardenSettings::cross_fade`](crate::GardenSettings::cross_fade).
    pub cross_fade: bool,
    /// The share of the target's width and height that is drawn, from 0.25 to 1, and then stretched.
    pub render_scale: f32,
    /// Four samples a pixel, and finer shadow maps.
    pub antialias: bool,
    /// A last pass that adds glow, grades the colours and darkens the corners.
    pub finish: bool,
}

impl Default for Quality {
    /// [`Quality::MEDIUM`].
    fn default() -> Self {
        Self::MEDIUM
    }
}

impl Quality {
    /// For a software driver.
    pub const LOW: Self = Self {
        detail: 0.2,
        plant_density: 0.27,
        ground_cover: 0.26,
        view_distance: 360.0,
        shadows: Shadows::Hosts,
        weather: false,
        cross_fade: false,
        render_scale: 1.0,
        antialias: false,
        finish: false,
    };
    /// For an integrated GPU.
    pub const MEDIUM: Self = Self {
        detail: 0.7,
        plant_density: 0.8,
        view_distance: 440.0,
        shadows: Shadows::All,
        weather: true,
        cross_fade: true,
        ..Self::LOW
    };
    /// For a discrete GPU, and for pictures.
    pub const HIGH: Self =
        Self { detail: 2.0, plant_density: 2.0, view_distance: 560.0, antialias: true, finish: true, ..Self::MEDIUM };

    const LOWEST: Self = Self {
        detail: 0.04,
        plant_density: 0.1,
        ground_cover: 0.04,
        view_distance: 260.0,
        shadows: Shadows::Blobs,
        render_scale: 0.3,
        ..Self::LOW
    };

    /// A ladder whose cost rises with `level`, for holding a frame rate. It passes through [`Quality::LOW`] at
    /// 0.4, [`Quality::MEDIUM`] at 0.7 and [`Quality::HIGH`] at 1. Levels outside 0 to 1 are clamped.
    pub fn at(level: f32) -> Self {
        let level = if level.is_nan() { 0.0 } else { level.clamp(0.0, 1.0) };
        let (low, high, share) = match level {
            ..0.4 => (Self::LOWEST, Self::LOW, level / 0.4),
            ..0.7 => (Self::LOW, Self::MEDIUM, (level - 0.4) / 0.3),
            ..1.0 => (Self::MEDIUM, Self::HIGH, (level - 0.7) / 0.3),
            _ => return Self::HIGH,
        };
        let between = |from: f32, to: f32, share: f32| from * (to / from).powf(share);
        // Stretching a picture has a cost of its own, which only a much smaller picture repays.
        let render_scale = match level {
            ..0.02 => 0.3,
            ..0.04 => 0.4,
            ..0.08 => 0.5,
            ..0.12 => 0.625,
            _ => 1.0,
        };
        Self {
            detail: between(low.detail, high.detail, share),
            plant_density: between(low.plant_density, high.plant_density, share),
            ground_cover: between(low.ground_cover, high.ground_cover, share),
            view_distance: between(low.view_distance, high.view_distance, share),
            render_scale,
            antialias: level >= 0.85,
            finish: level >= 0.95,
            ..low
        }
    }

    /// Multiplies the size on the screen that a creature's or an animal's level of detail is chosen by.
    pub(super) fn body_detail(&self) -> f32 {
        (self.detail / Self::HIGH.detail).powf(0.4)
    }

    /// The same for a plant. Less than 1 would stretch impostors, and cost near plants their shape.
    pub(super) fn plant_detail(&self) -> f32 {
        self.body_detail().max(1.0)
    }

    pub(super) fn samples(&self) -> u32 {
        if self.antialias { 4 } else { 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ladder_only_rises_and_passes_through_the_named_levels() {
        assert_eq!([0.4, 0.7, 1.0].map(Quality::at), [Quality::LOW, Quality::MEDIUM, Quality::HIGH]);
        let knobs = |step: u8| {
            let q = Quality::at(f32::from(step) / 100.0);
            [q.detail, q.plant_density, q.ground_cover, q.view_distance, q.render_scale, f32::from(q.shadows as u8)]
        };
        for step in 0..100 {
            assert!(knobs(step).iter().zip(knobs(step + 1)).all(|(&low, high)| low <= high), "step {step}");
        }
    }
}
