//! A dot to click on each actor nearby, and lines along the selected script actor's bindings.

use egui::{Area, Color32, Context, FontId, Id, LayerId, Order, Painter, Pos2, Rect, Sense, Stroke, vec2};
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
    let mut labels = Vec::new();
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
            labels.push(((!dot.hovered(), !is_selected, actor.script.is_none()), actor.name.as_str(), at, color));
        }
        clicked = clicked.or(dot.clicked().then_some((actor, Click::Primary)));
        clicked = clicked.or(dot.secondary_clicked().then_some((actor, Click::Secondary(at))));
    }
    labels.sort_by_key(|&(rank, ..)| rank);
    let mut covered: Vec<_> = taken.iter().map(|&at| Rect::from_center_size(at, vec2(10.0, 10.0))).collect();
    for ((is_optional, ..), name, at, color) in labels {
        label(&painter, name, at, color, &mut covered, is_optional);
    }
    clicked
}

/// Writes a name beside its dot. An optional one is left out if there is no room.
fn label(painter: &Painter, name: &str, dot: Pos2, color: Color32, covered: &mut Vec<Rect>, is_optional: bool) {
    let text = painter.layout_no_wrap(name.to_owned(), FontId::proportional(13.0), Color32::PLACEHOLDER);
    let places = beside(dot, text.size());
    if let Some(place) = first_free(places, covered).or((!is_optional).then_some(places[0])) {
        covered.push(place);
        painter.galley(place.min + vec2(1.0, 1.0), text.clone(), WELL);
        painter.galley(place.min, text, color);
    }
}

/// To the right of a dot, to its left, above and below.
fn beside(dot: Pos2, size: egui::Vec2) -> [Rect; 4] {
    let away = size / 2.0 + vec2(9.0, 6.0);
    [vec2(away.x, 0.0), vec2(-away.x, 0.0), vec2(0.0, -away.y), vec2(0.0, away.y)]
        .map(|offset| Rect::from_center_size(dot + offset, size))
}

fn first_free(places: [Rect; 4], covered: &[Rect]) -> Option<Rect> {
    places.into_iter().find(|place| covered.iter().all(|other| !other.intersects(*place)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_gives_way_to_those_before_it_and_is_left_out_when_there_is_no_room() {
        let places = beside(Pos2::ZERO, vec2(80.0, 14.0));
        assert_eq!(first_free(places, &[]), Some(places[0]));
        assert_eq!(first_free(places, &places[..1]), Some(places[1]));
        assert_eq!(first_free(places, &[Rect::from_center_size(Pos2::ZERO, vec2(40.0, 40.0))]), None);
    }
}
