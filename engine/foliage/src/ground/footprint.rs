//! Shapes in which nothing grows, such as walls and paths.

use glam::{Vec2, Vec3Swizzles, vec2};

use super::Ground;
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

impl Ground {
    /// Keeps plants out of these shapes, each kind by its [clearance](crate::Cover::clearance) more, in place of the
    /// shapes of any earlier call. `tiles` is the slice that holds its [`gardens`](Self::gardens).
    ///
    /// There is no limit to the shapes, and they leave no debris and yield nothing. They belong to the level and not
    /// to play: they are neither saved nor sent, so a server and each client make this call alike, at any time.
    pub fn keep_out(&self, tiles: &mut [Garden], footprints: &[Footprint]) {
        let mut barred = vec![Vec::new(); tiles.len()];
        for (kind, clearance) in (0..=u8::MAX).map(KindId).zip(&self.clearances) {
            // Bars the plants in a box that are at most `reach` from something. Tiles far from it are passed over.
            let mut bar = |low: Vec2, high: Vec2, reach: f32, distance: &dyn Fn(Vec2) -> f32| {
                let (low, high) = (low - reach - 0.01, high + reach + 0.01);
                for id in self.tiles_in(low, high).map(|id| id.0 as usize) {
                    let Some((garden, tile)) = tiles.get(id).and_then(|it| Some((it, it.tile()?))) else { continue };
                    if distance(tile.plan().center().xz()) > reach + tile.plan().size().x {
                        continue;
                    }
                    let (preset, [low, high]) = (garden.preset(), tile.in_preset(low, high));
                    let around = preset.grid(kind).into_iter().flat_map(|grid| grid.around(low, high));
                    barred[id].extend(around.filter(|&id| distance(tile.spot(&preset.plants()[id as usize])) <= reach));
                }
            };
            for footprint in footprints {
                for &[a, b] in footprint.points.array_windows() {
                    bar(a.min(b), a.max(b), footprint.radius + clearance, &|at| distance_to_edge([a, b], at));
                }
                if footprint.is_filled {
                    let corner = |pick| footprint.points.iter().copied().reduce(pick).unwrap_or_default();
                    let (low, high) = (corner(Vec2::min as fn(_, _) -> _), corner(Vec2::max));
                    bar(low, high, 0.0, &|at| if footprint.encloses(at) { 0.0 } else { f32::MIN_POSITIVE });
                }
            }
        }
        for (garden, mut plants) in tiles.iter_mut().zip(barred) {
            if garden.ground().is_some_and(|ground| std::ptr::eq(&**ground, self)) {
                plants.sort_unstable();
                plants.dedup();
                garden.bar(plants.into());
            }
        }
    }
}
