//! A marker on the nearest creature, for as long as the goal needs one and none is in reach.

use egui::{Align2, Context, FontId, LayerId, Pos2, Shape, Stroke};
use glam::{Vec2, Vec3, Vec3Swizzles};
use groveback_sim::{Creature, Game};

use super::theme::{GOLD, WELL};
use crate::stage::Viewpoint;

/// The share of the picture that the marker stays within, clear of the panels at its edges.
const WITHIN: f32 = 0.6;
/// The arrow's length, in points.
const SIZE: f32 = 16.0;

pub fn show(context: &Context, game: &Game, viewpoint: Viewpoint) {
    if game.goal().done || game.focus().is_some() {
        return;
    }
    let place = |creature: &Creature| {
        let bounds = game.presets()[creature.preset].bounds();
        creature.transform.transform_point3(bounds.center().with_y(bounds.max.y))
    };
    let distance = |point: &Vec3| point.xz().distance(game.player().position.xz());
    let Some(goal) = game.creatures().iter().map(place).min_by(|a, b| distance(a).total_cmp(&distance(b))) else {
        return;
    };
    let screen = context.content_rect();
    let (tip, direction) = arrow(viewpoint, goal, Vec2::new(screen.width(), screen.height()));
    let (base, side) = (tip - direction * SIZE, direction.perp() * 0.55 * SIZE);
    let point = |at: Vec2| Pos2::new(at.x, at.y);
    let painter = context.layer_painter(LayerId::background());
    painter.add(Shape::convex_polygon([tip, base + side, base - side].map(point).into(), GOLD, Stroke::new(1.5, WELL)));
    let (text, at) = (format!("{:.0} m", distance(&goal)), base - direction * Vec2::new(24.0, 11.0));
    for (shift, color) in [(1.0, WELL), (0.0, GOLD)] {
        painter.text(point(at + shift), Align2::CENTER_CENTER, &text, FontId::proportional(14.0), color);
    }
}

/// The arrow's tip and direction in a picture of `size`: down at a goal in view, and else the way to turn.
fn arrow(viewpoint: Viewpoint, goal: Vec3, size: Vec2) -> (Vec2, Vec2) {
    let (middle, room) = (size / 2.0, size / 2.0 * WITHIN);
    match viewpoint.pixel(goal, size).filter(|at| (0.0..size.x).contains(&at.x)) {
        Some(at) => (Vec2::new(at.x, at.y.clamp(middle.y - room.y, middle.y + room.y)), Vec2::Y),
        None => {
            let direction = Vec2::X * (goal - viewpoint.eye).dot(viewpoint.look.cross(Vec3::Y)).signum();
            (middle + direction * room, direction)
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{vec2, vec3};

    use super::*;

    #[test]
    fn it_points_down_at_a_goal_in_view_and_else_the_shorter_way_round() {
        let (viewpoint, size) = (Viewpoint { eye: Vec3::ZERO, look: Vec3::NEG_Z }, vec2(800.0, 600.0));
        assert_eq!(arrow(viewpoint, vec3(0.0, 0.0, -50.0), size), (size / 2.0, Vec2::Y));
        for (goal, way) in [(vec3(90.0, 0.0, -5.0), Vec2::X), (vec3(-1.0, 0.0, 50.0), Vec2::NEG_X)] {
            let (tip, direction) = arrow(viewpoint, goal, size);
            assert!(direction == way && (tip - size / 2.0).dot(way) > 200.0 && tip.cmplt(size).all(), "{goal}: {tip}");
        }
    }
}
