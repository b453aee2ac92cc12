//! The edit mode: placing script actors, binding them, and adding and opening handlers.
//!
//! Every step is written to the map's files at once. The game sees it as it would any other save, by reloading.

mod markers;
mod menu;
mod text;

use std::collections::VecDeque;

use egui::{Align2, Context, Grid, RichText, TextEdit, Ui};
use glam::Vec3;
use groveback_sim::Game;
use hemiola_world::{Actor, ActorId, Edit, Editor, Error, World};

use self::{markers::Click, menu::Menu, text::OpenScript};
use super::hud::corner;
use super::theme::{FAINT, GOLD, GREEN, RED};
use crate::stage::Viewpoint;

/// How many steps can be undone.
const HISTORY: usize = 100;

/// A binding that waits for a click on its actor.
struct Pick {
    binding: String,
    soft: bool,
}

#[derive(Default)]
pub struct EditMode {
    /// The id of the script actor being worked on.
    selected: Option<String>,
    pick: Option<Pick>,
    menu: Option<Menu>,
    script: Option<OpenScript>,
    /// What is typed in the fields.
    new_id: String,
    new_script: String,
    new_binding: String,
    new_soft: bool,
    /// What came of the last step.
    outcome: Option<Result<String, String>>,
    /// The steps that can be undone, latest last, each with what it did.
    history: VecDeque<(Edit, String)>,
}

/// The present map, and the way to its files.
#[derive(Clone, Copy)]
struct Desk<'a> {
    game: &'a Game,
    world: &'a World,
    editor: &'a Editor,
}

impl Desk<'_> {
    /// As its file has it, and not as play has changed it. A loaded actor's script and bindings are the same.
    fn actor(&self, id: &str) -> Option<Actor> {
        let id = ActorId::of(id);
        self.game.actors().and_then(|runtime| runtime.actor(id).cloned()).or_else(|| self.world.actor(id))
    }
}

impl EditMode {
    pub fn show(&mut self, context: &Context, game: &Game, viewpoint: Viewpoint) {
        let world = game.actors().map(|runtime| runtime.world());
        let Some((world, editor)) = world.and_then(|world| Some((world, Editor::new(world).ok()?))) else {
            return corner(context, "editor", Align2::LEFT_TOP, false, |ui| {
                ui.label("To edit a map, start the game with --world DIR, such as --world game/worlds. F4 leaves.");
            });
        };
        let desk = Desk { game, world, editor: &editor };
        let selected = self.selected.as_deref().and_then(|id| desk.actor(id));
        match markers::show(context, game, viewpoint, selected.as_ref()) {
            Some((actor, Click::Primary)) => self.choose(desk, actor),
            Some((actor, Click::Secondary(at))) => self.menu = Some(Menu::new(desk, actor, at)),
            None => self.show_menu(context, desk, selected.as_ref()),
        }
        corner(context, "editor", Align2::LEFT_TOP, true, |ui| {
            ui.set_width(270.0);
            self.placing(ui, desk);
            ui.separator();
            match &selected {
                Some(actor) => self.bindings(ui, desk, actor),
                None => {
                    note(ui, FAINT, "Click a blue script actor to work on it. Right-click any actor for its handlers.")
                }
            }
            if self.history.back().is_some_and(|(_, done)| ui.button("Undo").on_hover_text(done).clicked()) {
                self.undo();
            }
            match &self.outcome {
                Some(Ok(text)) => note(ui, GREEN, text),
                Some(Err(text)) => note(ui, RED, text),
                None => {}
            }
        });
        self.show_script(context, desk);
    }

    pub fn has_open_script(&self) -> bool {
        self.script.is_some()
    }

    /// Shows what came of a step, and keeps it for undoing. Returns whether it worked.
    fn report(&mut self, outcome: Result<Edit, Error>, done: String) -> bool {
        self.outcome = Some(outcome.as_ref().map(|_| format!("Saved: {done}")).map_err(ToString::to_string));
        let Ok(edit) = outcome else { return false };
        if !edit.is_empty() {
            self.history.push_back((edit, done));
            self.history.drain(..self.history.len().saturating_sub(HISTORY));
        }
        true
    }

    /// A step that cannot be undone is dropped, so that it does not block those before it.
    fn undo(&mut self) {
        if let Some((edit, done)) = self.history.pop_back() {
            self.outcome = Some(edit.undo().map(|()| format!("Undone: {done}")).map_err(|error| error.to_string()));
        }
    }

    fn choose(&mut self, desk: Desk<'_>, actor: &Actor) {
        self.menu = None;
        if let Some((Pick { binding, soft }, owner)) = self.pick.take().zip(self.selected.as_ref()) {
            let bound = desk.editor.bind(owner, &binding, &actor.name, soft);
            self.report(bound, format!("{binding} is {}", actor.name));
        } else if actor.script.is_some() {
            (self.selected, self.outcome) = (Some(actor.name.clone()), None);
        }
    }

    fn placing(&mut self, ui: &mut Ui, desk: Desk<'_>) {
        heading(ui, "NEW SCRIPT ACTOR");
        ui.horizontal(|ui| {
            ui.add(TextEdit::singleline(&mut self.new_id).hint_text("id").desired_width(125.0));
            ui.add(TextEdit::singleline(&mut self.new_script).hint_text("script").desired_width(125.0));
        });
        ui.horizontal_wrapped(|ui| {
            for name in desk.world.script_names().take(24) {
                if ui.selectable_label(self.new_script == name, name).clicked() {
                    name.clone_into(&mut self.new_script);
                }
            }
        });
        let (id, script) = (self.new_id.trim().to_owned(), self.new_script.trim().to_owned());
        if ui.add_enabled(!id.is_empty() && !script.is_empty(), egui::Button::new("Place it here")).clicked() {
            // A step ahead, so that the player's own body does not hide it.
            let (player, (sin, cos)) = (desk.game.player(), desk.game.player().heading.sin_cos());
            let at = ((player.position.with_y(0.0) + Vec3::new(sin, 0.0, cos) * 2.0) * 10.0).round() / 10.0;
            if self.report(desk.editor.place_script(&id, &script, at), format!("{id} is placed")) {
                (self.selected, self.pick, self.new_id) = (Some(id), None, String::new());
            }
        }
    }

    fn bindings(&mut self, ui: &mut Ui, desk: Desk<'_>, actor: &Actor) {
        let Some(script) = &actor.script else { return };
        heading(ui, &actor.name);
        ui.horizontal(|ui| {
            if ui.button(format!("Open {script}.rhai")).clicked() {
                self.outcome = None;
                self.open_script(desk, script, 1);
            }
            // Anything else may have more to it than this panel could put back.
            let ours = actor.kind == "script" && actor.properties.is_empty();
            if ours && ui.button("Remove").clicked() {
                self.report(desk.editor.remove(&actor.name), format!("{} is removed", actor.name));
            }
        });
        Grid::new("bindings").min_row_height(0.0).show(ui, |ui| {
            for binding in desk.world.script(script).iter().flat_map(|script| script.bindings()) {
                ui.label(format!("{}{}", binding.name, if binding.soft { " (soft)" } else { "" }));
                let target = actor.bindings.get(&binding.name);
                ui.colored_label(if target.is_some() { FAINT } else { RED }, target.map_or("unbound", String::as_str));
                if ui.button("Pick").clicked() {
                    self.pick = Some(Pick { binding: binding.name.clone(), soft: binding.soft });
                }
                ui.end_row();
            }
        });
        ui.horizontal(|ui| {
            ui.add(TextEdit::singleline(&mut self.new_binding).hint_text("new binding").desired_width(125.0));
            ui.checkbox(&mut self.new_soft, "soft");
            if ui.add_enabled(!self.new_binding.trim().is_empty(), egui::Button::new("Pick")).clicked() {
                self.pick =
                    Some(Pick { binding: std::mem::take(&mut self.new_binding).trim().into(), soft: self.new_soft });
            }
        });
        if let Some(pick) = &self.pick {
            note(ui, GOLD, &format!("Click the actor for `{}`. You can walk or look around first.", pick.binding));
            if ui.button("Cancel").clicked() {
                self.pick = None;
            }
        }
    }
}

fn heading(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).size(11.0).color(GOLD));
}

fn note(ui: &mut Ui, color: egui::Color32, text: &str) {
    ui.add(egui::Label::new(RichText::new(text).color(color)).wrap());
}
