//! The map from above: its cells and clusters as `hemiola world map` draws them, and what is loaded just now.

use egui::{Align2, Color32, Context, Painter, Pos2, Rect, RichText, Sense, Shape, Stroke, StrokeKind, Ui};
use glam::{Vec2, Vec3Swizzles};
use groveback_sim::Game;
use hemiola_world::{Area, Cluster, Cut, Runtime, Severity};

use super::hud::corner;
use super::theme::{BLUE, FAINT, GOLD, GREEN, RED, TEXT, WELL};
use crate::{platform::HOW_TO_GET_A_MAP, window::Controls};

const SIDE: f32 = 300.0;
/// The picture spans at most this many cells. In a larger world it follows the player.
const MOST_CELLS: f32 = 24.0;

pub fn show_troubles(context: &Context, game: &Game) {
    if let Some(trouble) = game.map_troubles().last() {
        corner(context, "map trouble", Align2::CENTER_TOP, false, |ui| {
            ui.set_max_width(380.0);
            ui.add(egui::Label::new(RichText::new(trouble).color(RED)).wrap());
            if game.map_troubles().len() > 1 {
                ui.colored_label(FAINT, format!("and {} more, in the terminal", game.map_troubles().len() - 1));
            }
        });
    }
}

pub fn show(context: &Context, game: &Game, controls: &mut Controls) {
    corner(context, "map", Align2::RIGHT_BOTTOM, true, |ui| match game.actors() {
        Some(runtime) => panel(ui, game, runtime, controls),
        None => drop(ui.label(format!("This scene has no map. {HOW_TO_GET_A_MAP}"))),
    });
}

fn panel(ui: &mut Ui, game: &Game, runtime: &Runtime, controls: &mut Controls) {
    ui.set_width(SIDE);
    ui.horizontal_wrapped(|ui| {
        for (index, map) in game.maps().iter().enumerate() {
            if ui.selectable_label(game.map() == Some(index), map.name()).on_hover_text("Travel there").clicked() {
                controls.travel = Some(index);
            }
        }
    });
    let (world, player) = (runtime.world(), game.player().position.xz());
    let (response, painter) = ui.allocate_painter(egui::Vec2::splat(SIDE), Sense::hover());
    let (whole, most) =
        (world.bounds().span() + 2.0 * world.settings().cell_size, MOST_CELLS * world.settings().cell_size);
    let centre = if whole > most { player } else { world.bounds().center() };
    let view = View { painter, middle: response.rect.center(), centre, scale: SIDE / whole.min(most) };
    view.painter.rect_filled(response.rect, 0, WELL);

    let in_view = |area: &Area| view.rect(*area).intersects(response.rect);
    for cell in world.cells().iter().map(|cell| cell.area).filter(in_view) {
        view.painter.rect_filled(view.rect(cell).shrink(0.5), 0, Color32::from_rgb(36, 46, 44));
    }
    for cell in runtime.loaded_cells() {
        view.painter.rect_filled(view.rect(cell).shrink(0.5), 0, Color32::from_rgb(54, 98, 56));
    }
    for actor in runtime.actors().take(4000) {
        let dot = Rect::from_center_size(view.point(actor.transform.position.xz()), egui::Vec2::splat(1.5));
        view.painter.rect_filled(dot, 0, FAINT);
    }
    let clusters = || world.clusters().iter().filter(|cluster| in_view(&cluster.bounds));
    clusters().rev().for_each(|cluster| view.cluster(cluster));
    view.painter.circle_stroke(
        view.point(player),
        world.settings().loading_range * view.scale,
        Stroke::new(1.0, GREEN),
    );
    for other in game.other_players() {
        view.painter.circle_filled(view.point(other.position.xz()), 2.5, BLUE);
    }
    view.painter.circle_filled(view.point(player), 3.0, TEXT);
    let ahead = player + Vec2::from(game.player().heading.sin_cos()) * 9.0 / view.scale;
    view.painter.line_segment([view.point(player), view.point(ahead)], Stroke::new(1.5, TEXT));

    let stats = runtime.stats();
    ui.label(format!(
        "{} of {} actors loaded, {} scripts running",
        stats.actors,
        world.actor_count(),
        stats.scripts.objects
    ));
    ui.horizontal(|ui| {
        ui.colored_label(GREEN, "loaded cell");
        ui.colored_label(BLUE, "cluster");
        ui.colored_label(GOLD, format!("over {} m", world.settings().warn_size));
        ui.colored_label(RED, format!("over {} m", world.settings().fail_size));
    });
    let pointed = response
        .hover_pos()
        .and_then(|at| clusters().rfind(|cluster| view.rect(cluster.bounds).expand(3.0).contains(at)));
    if let Some(cluster) = pointed.or(world.clusters().first()) {
        let mut about = format!("{}: {} actors, {:.0} m", cluster.name, cluster.actor_count, cluster.bounds.span());
        if let Some(Cut { link, remaining_span: left, .. }) = cluster.best_cut() {
            about = format!("{about}; {left:.0} m without `{}` to {}", link.name, link.to);
        }
        ui.add(egui::Label::new(RichText::new(about).color(color(cluster))).wrap());
    }
}

fn color(cluster: &Cluster) -> Color32 {
    match cluster.severity {
        None => BLUE,
        Some(Severity::Error) => RED,
        Some(_) => GOLD,
    }
}

/// +x is to the right, and +z down.
struct View {
    painter: Painter,
    middle: Pos2,
    centre: Vec2,
    /// Points to a metre.
    scale: f32,
}

impl View {
    fn point(&self, at: Vec2) -> Pos2 {
        self.middle + egui::Vec2::from(((at - self.centre) * self.scale).to_array())
    }

    fn rect(&self, area: Area) -> Rect {
        Rect::from_min_max(self.point(area.min), self.point(area.max))
    }

    fn cluster(&self, cluster: &Cluster) {
        let stroke = Stroke::new(1.0, color(cluster));
        self.painter.rect_stroke(self.rect(cluster.bounds), 0, stroke, StrokeKind::Outside);
        for link in &cluster.chain {
            self.painter.line_segment(link.ends.map(|end| self.point(end)), stroke);
        }
        if let Some(Cut { link, .. }) = cluster.best_cut() {
            self.painter.extend(Shape::dashed_line(
                &link.ends.map(|end| self.point(end)),
                Stroke::new(2.0, TEXT),
                5.0,
                4.0,
            ));
        }
    }
}
