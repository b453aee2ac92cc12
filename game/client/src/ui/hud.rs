//! What a player needs on screen: the goal, the pack, the controls, a creature's inventory and the news.

use std::time::Duration;

use egui::{Align2, Area, Context, Grid, Id, RichText, Slider, TextWrapMode, Ui};
use groveback_sim::{CreatureId, Game, Request, Resource, StructureKind};
use web_time::Instant;

use super::comparison::Comparison;
use super::theme::{self, FAINT, GOLD, GREEN, RED};
use crate::{platform::OWN_KEYS, session::Session, stage::Stage, window::Controls};

const NEWS_TIME: Duration = Duration::from_secs(4);
const NEWS_LINES: usize = 4;

const KEYS: [(&str, &str); 11] = [
    ("W A S D", "walk; Shift runs, Space jumps"),
    ("Drag, wheel", "look, zoom"),
    ("E", "climb on or off"),
    ("F, Q", "harvest, next resource"),
    ("Click, G", "fell one plant, mow a patch"),
    ("Tab", "creature's inventory"),
    ("1 2 3, X", "build, take down"),
    ("M, T", "map, travel"),
    ("C, H, B", "stampede, horn, how animals tick"),
    ("F3, V", "profiler, tick view"),
    ("F1, F11", "hide this, full screen"),
];

#[derive(Default)]
pub struct Hud {
    news: Vec<(Instant, String)>,
    pub comparison: Comparison,
}

impl Hud {
    pub fn announce(&mut self, text: String) {
        self.news.drain(..self.news.len().saturating_sub(NEWS_LINES - 1));
        self.news.push((Instant::now(), text));
    }

    pub fn show(&mut self, context: &Context, session: &Session, controls: &mut Controls, stage: &Stage) {
        let game = &session.game;
        self.news.retain(|(time, _)| time.elapsed() < NEWS_TIME);
        if !controls.overlay && !controls.editing {
            corner(context, "goal", Align2::LEFT_TOP, false, |ui| {
                goal(ui, game);
                self.comparison.show(ui);
            });
            if controls.help {
                corner(context, "keys", Align2::LEFT_BOTTOM, false, keys);
            }
        }
        corner(context, "pack", Align2::RIGHT_TOP, true, |ui| pack(ui, game, controls));
        if controls.inventory {
            corner(context, "inventory", Align2::RIGHT_BOTTOM, true, |ui| match game.focus() {
                Some(creature) => inventory(ui, game, creature, controls),
                None => drop(ui.label("Walk up to a creature to see what it grows.")),
            });
        }
        let lost = game.connection_lost().map(|cause| format!("Playing alone: {cause}"));
        let broken = session.preset_error.as_ref().map(|cause| format!("Keeping the last good preset. {cause}"));
        let ground = session.ground.as_ref().and_then(|ground| ground.error.as_ref());
        let broken = broken.or(ground.map(|cause| format!("Keeping the last good ground. {cause}")));
        if let Some(trouble) = lost.or(broken) {
            corner(context, "trouble", Align2::CENTER_CENTER, false, |ui| {
                ui.set_max_width(520.0);
                ui.add(egui::Label::new(RichText::new(trouble).size(15.0).color(RED)).wrap());
            });
        }
        let prompt = prompt(game, controls, stage);
        if prompt.is_some() || !self.news.is_empty() {
            let edge =
                if controls.overlay && !controls.inventory { Align2::RIGHT_BOTTOM } else { Align2::CENTER_BOTTOM };
            corner(context, "prompt", edge, false, |ui| {
                self.news.iter().for_each(|(_, text)| drop(ui.colored_label(GOLD, text)));
                prompt.map(|prompt| ui.label(prompt.size(15.0)));
            });
        }
    }
}

/// A panel at the window's edge. One that is not `interactive` lets clicks through to the scene.
pub(super) fn corner(context: &Context, name: &str, edge: Align2, interactive: bool, contents: impl FnOnce(&mut Ui)) {
    let area =
        Area::new(Id::unique(name)).anchor(edge, edge.to_sign() * -12.0).interactable(interactive).fade_in(false);
    area.show(context, |ui| {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        theme::panel().show(ui, contents)
    });
}

fn goal(ui: &mut Ui, game: &Game) {
    let goal = game.goal();
    let title = if goal.done { "DONE".to_owned() } else { format!("GOAL {} OF {}", goal.step + 1, goal.steps) };
    ui.label(RichText::new(title).size(11.0).color(GOLD));
    ui.label(RichText::new(goal.text).size(16.0));
}

fn keys(ui: &mut Ui) {
    Grid::new("keys").min_row_height(0.0).spacing([12.0, 2.0]).show(ui, |ui| {
        for &(key, action) in KEYS.iter().chain(OWN_KEYS) {
            ui.colored_label(GOLD, key);
            ui.label(action);
            ui.end_row();
        }
    });
}

/// What the player carries, and what it buys.
fn pack(ui: &mut Ui, game: &Game, controls: &mut Controls) {
    let pack = game.pack();
    ui.horizontal(|ui| {
        for resource in Resource::ALL {
            ui.label(RichText::new(pack[resource].to_string()).size(16.0).color(GOLD));
            ui.label(resource.name());
            ui.add_space(4.0);
        }
    });
    Grid::new("structures").min_row_height(0.0).show(ui, |ui| {
        for (key, kind) in (1..).zip(StructureKind::ALL) {
            if ui.selectable_label(controls.building == Some(kind), format!("{key}  {}", kind.name())).clicked() {
                controls.choose(kind);
            }
            let cost = kind.cost();
            let needed = Resource::ALL.into_iter().filter(|&resource| cost[resource] > 0);
            let affordable = needed.clone().all(|resource| pack[resource] >= cost[resource]);
            let price: Vec<String> = needed.map(|resource| format!("{} {}", cost[resource], resource.name())).collect();
            ui.colored_label(if affordable { GREEN } else { FAINT }, price.join(", "));
            ui.end_row();
        }
    });
}

fn inventory(ui: &mut Ui, game: &Game, creature: CreatureId, controls: &mut Controls) {
    ui.label(RichText::new("THIS CREATURE GROWS").size(11.0).color(GOLD));
    let rows = |ui: &mut Ui| {
        for (row, stock) in game.inventory(creature).enumerate() {
            ui.selectable_value(&mut controls.chosen_stock, row, stock.name);
            theme::bar(ui, 90.0, stock.stock as f32 / stock.capacity.max(1) as f32, GREEN);
            ui.label(format!("{} / {}", stock.stock, stock.capacity));
            let taken = u64::from(stock.stock) * u64::from(controls.share) / 100;
            if ui.add_enabled(taken > 0, egui::Button::new(format!("Take {taken}"))).clicked() {
                controls.requests.push_back(Request::Harvest { creature, kind: stock.kind, percent: controls.share });
            }
            ui.end_row();
        }
    };
    // An imported garden may have hundreds of kinds.
    egui::ScrollArea::vertical().max_height(220.0).show(ui, |ui| Grid::new("stock").show(ui, rows));
    ui.horizontal(|ui| {
        ui.spacing_mut().slider_width = 190.0;
        ui.add(Slider::new(&mut controls.share, 1..=100).show_value(false));
        ui.label(format!("share {}%", controls.share));
    });
}

/// What the player can do just now.
fn prompt(game: &Game, controls: &Controls, stage: &Stage) -> Option<RichText> {
    if controls.staleness_view {
        return Some("Green animals have just ticked, red ones long ago. Click one to ask why; V leaves.".into());
    }
    if game.is_stampede() && controls.building.is_none() && game.focus().is_none() {
        return Some("H  sound the horn      B  tick another way      V  tick view      C  end the stampede".into());
    }
    if let Some(kind) = controls.building {
        return Some(match stage.layout().preview.as_ref().map(|(_, preview)| &preview.verdict) {
            None => {
                format!("Point at the ground or a creature's back to place the {}. Esc cancels.", kind.name()).into()
            }
            Some(Ok(())) => format!("Click to build the {}. R turns it; Esc cancels.", kind.name()).into(),
            Some(Err(refusal)) => RichText::new(refusal.to_string()).color(RED),
        });
    }
    let stock = game.inventory(game.focus()?).nth(controls.chosen_stock)?;
    let climb = if game.player().riding.is_some() { "off" } else { "on" };
    Some(format!("E  climb {climb}      F  take {}% of {} {}", controls.share, stock.stock, stock.name).into())
}
