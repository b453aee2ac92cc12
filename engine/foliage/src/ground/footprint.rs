//! Shapes in which nothing grows, such as walls and paths.

use std::sync::Arc;

use glam::{Vec2, Vec3Swizzles, vec2};

use super::{Ground, Tile};
use crate::{Garden, KindId};

/// A shape on the ground, seen from above, for [`Ground::keep_out`]. Points are the world's (x, z).
#[derive(Clone, Debug, PartialEq)]
pub struct Footprint {
    points: Vec<Vec2>,
    /// How far it reaches beyond the line through its points.
    radius: f32,
    /// Whether that line ends where it began, and all within counts.
    is_filled: bool,
}

impl Footprint {
    /// A circle.
    pub fn circle(center: Vec2, radius: f32) -> Self {
        Self::path([center, center], 2.0 * radius)
    }

    /// A rectangle, turned by `yaw` radians about the world's Y axis: a positive yaw turns +x toward −z.
    pub fn rectangle(center: Vec2, half_size: Vec2, yaw: f32) -> Self {
        let corners = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)];
        Self::polygon(corners.map(|corner| center + Vec2::from_angle(-yaw).rotate(corner * half_size)))
    }

    /// A strip through two points or more, with round ends.
    pub fn path(points: impl IntoIterator<Item = Vec2>, width: f32) -> Self {
        Self { points: points.into_iter().collect(), radius: width / 2.0, is_filled: false }
    }

    /// All that lies within an outline, which need not be convex.
    pub fn polygon(corners: impl IntoIterator<Item = Vec2>) -> Self {
        let mut points: Vec<Vec2> = corners.into_iter().collect();
        points.extend(points.first().copied());
        Self { points, radius: 0.0, is_filled: true }
    }

    fn bars(&self) -> impl Iterator<Item = Bar> {
        let edges = self.points.array_windows().map(|&ends| Bar::Edge { ends, radius: self.radius });
        edges.chain(self.is_filled.then(|| Bar::Inside(self.clone().into())))
    }

    /// Whether a line from the point along +x crosses the outline an odd number of times.
    fn encloses(&self, at: Vec2) -> bool {
        let crosses =
            |&&[a, b]: &&[Vec2; 2]| (a.y > at.y) != (b.y > at.y) && ((b - a).perp_dot(at - a) > 0.0) == (b.y > a.y);
        self.points.array_windows().filter(crosses).count() % 2 == 1
    }
}

fn distance_to_edge([a, b]: [Vec2; 2], at: Vec2) -> f32 {
    let (along, length) = (b - a).normalize_and_length();
    at.distance(a + along * (at - a).dot(along).clamp(0.0, length))
}

/// A part of a footprint. A tile keeps those that are near it, since a saved game may give it other plants.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Bar {
    Edge { ends: [Vec2; 2], radius: f32 },
    Inside(Arc<Footprint>),
}

impl Bar {
    /// A box around all that it keeps a kind out of, and the greatest [`distance`](Self::distance) of that.
    fn bounds(&self, clearance: f32) -> ([Vec2; 2], f32) {
        let (points, reach) = match self {
            Self::Edge { ends, radius } => (&ends[..], radius + clearance),
            Self::Inside(outline) => (&outline.points[..], 0.0),
        };
        let corner = |pick: fn(Vec2, Vec2) -> Vec2| points.iter().copied().reduce(pick).unwrap_or_default();
        ([corner(Vec2::min) - reach - 0.01, corner(Vec2::max) + reach + 0.01], reach)
    }

    /// It is never too great.
    fn distance(&self, at: Vec2) -> f32 {
        match self {
            Self::Edge { ends, .. } => distance_to_edge(*ends, at),
            Self::Inside(outline) if outline.encloses(at) => 0.0,
            Self::Inside(_) => f32::MIN_POSITIVE,
        }
    }
}

impl Ground {
    /// Keeps plants out of these shapes, each kind by its [clearance](crate::Cover::clearance) more, in place of the
    /// shapes of any earlier call. `tiles` is the slice that holds its [`gardens`](Self::gardens).
    ///
    /// There is no limit to the shapes, and they leave no debris and yield nothing. They belong to the level and not
    /// to play: they are neither saved nor sent, so a server and each client make this call alike, at any time.
    pub fn keep_out(&self, tiles: &mut [Garden], footprints: &[Footprint]) {
        let (mut bars, clearance) =
            (vec![Vec::new(); tiles.len()], self.clearances.iter().copied().fold(0.0, f32::max));
        for bar in footprints.iter().flat_map(Footprint::bars) {
            let ([low, high], reach) = bar.bounds(clearance);
            for id in self.tiles_in(low, high).map(|id| id.0 as usize) {
                let plan = tiles.get(id).and_then(Garden::tile).map(Tile::plan);
                if plan.is_some_and(|plan| bar.distance(plan.center().xz()) <= reach + plan.size().x) {
                    bars[id].push(bar.clone());
                }
            }
        }
        for (garden, bars) in tiles.iter_mut().zip(bars) {
            if garden.ground().is_some_and(|ground| std::ptr::eq(&**ground, self)) {
                garden.bar(bars.into());
            }
        }
    }
}

impl Tile {
    /// The plants that these leave no room for, in ascending order.
    pub fn plants_under(&self, bars: &[Bar]) -> Box<[u32]> {
        let (preset, mut plants) = (self.preset(), Vec::new());
        for bar in bars {
            for (kind, &clearance) in (0..=u8::MAX).map(KindId).zip(&self.ground.clearances) {
                let ([low, high], reach) = bar.bounds(clearance);
                let [low, high] = self.in_preset(low, high);
                let around = preset.grid(kind).into_iter().flat_map(|grid| grid.around(low, high));
                plants.extend(around.filter(|&id| bar.distance(self.spot(&preset.plants()[id as usize])) <= reach));
            }
        }
        plants.sort_unstable();
        plants.dedup();
        plants.into()
    }
}
