//! A dot to click on each actor nearby, and lines along the selected script actor's bindings.

use egui::{Align2, Area, Context, FontId, Id, LayerId, Order, Pos2, Sense, Stroke, vec2};
use glam::{Vec2, Vec3};
use groveback_sim::Game;
use hemiola_world::{Actor, ActorId};

use crate::art::actors::place;
use crate::stage::Viewpoint;
use crate::ui::theme::{BLUE, GOLD, TEXT, WELL};

const MOST_MARKERS: usize = 60;
/// In points.
const SIZE: f32 = 16.0;

pub enum Click {
    Primary,
    Secondary(Pos2),
}

pub fn show<'a>(
    context: &Context,
    game: &'a Game,
    viewpoint: Viewpoint,
    selected: Option<&Actor>,
) -> Option<(&'a Actor, Click)> {
    let (runtime, screen) = (game.actors()?, context.content_rect());
    let pixel = |actor: &Actor| {
        // A zone often shares its place with something solid, whose marker is higher.
        let middle = place(actor, game.terrain()) + Vec3::Y * (actor.size.y * actor.transform.scale / 2.0).min(2.0);
        viewpoint.pixel(middle, Vec2::new(screen.width(), screen.height())).map(|at| Pos2::new(at.x, at.y))
    };
    let mut near: Vec<_> =
        runtime.actors().filter_map(|actor| Some((actor, pixel(actor).filter(|at| screen.contains(*at))?))).collect();
    let distance = |actor: &Actor| place(actor, game.terrain()).distance(viewpoint.eye);
    near.sort_by(|a, b| distance(a.0).total_cmp(&distance(b.0)));
    near.truncate(MOST_MARKERS);

    let painter = context.layer_painter(LayerId::background());
    let targets =
        selected.iter().flat_map(|actor| actor.bindings.values()).filter_map(|id| runtime.actor(ActorId::of(id)));
    for (from, to) in targets.filter_map(|target| Some((pixel(selected?)?, pixel(target)?))) {
        painter.line_segment([from, to], Stroke::new(2.0, GOLD));
    }
    let (mut clicked, mut taken) = (None, Vec::<Pos2>::new());
    for (actor, mut at) in near {
        // One that would be under another is moved up, so that each can be clicked.
        while taken.iter().any(|other| other.distance(at) < 0.8 * SIZE) {
            at.y -= 4.0;
        }
        taken.push(at);
        let is_selected = selected.is_some_and(|selected| selected.name == actor.name);
        let color = if is_selected {
            GOLD
        } else if actor.script.is_some() {
            BLUE
        } else {
            TEXT
        };
        let area = Area::new(Id::unique(actor.id())).order(Order::Background).fixed_pos(at - vec2(SIZE, SIZE) / 2.0);
        let dot = area
            .constrain(false)
            .fade_in(false)
            .show(context, |ui| ui.allocate_response(vec2(SIZE, SIZE), Sense::click()))
            .inner;
        painter.circle(at, if dot.hovered() { 7.0 } else { 5.0 }, color, Stroke::new(1.0, WELL));
        if dot.hovered() || actor.script.is_some() || distance(actor) < 25.0 {
            for (shift, color) in [(1.0, WELL), (0.0, color)] {
                painter.text(
                    at + vec2(9.0 + shift, shift),
                    Align2::LEFT_CENTER,
                    &actor.name,
                    FontId::proportional(13.0),
                    color,
                );
            }
        }
        clicked = clicked.or(dot.clicked().then_some((actor, Click::Primary)));
        clicked = clicked.or(dot.secondary_clicked().then_some((actor, Click::Secondary(at))));
    }
    clicked
}
