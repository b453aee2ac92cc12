//! An actor's context menu: the handlers that it has, and new ones.

use egui::{Area, Context, Id, Order, Pos2, TextWrapMode, Ui};
use hemiola_world::{Actor, Edit, Editor, EventKind};

use super::{Desk, EditMode, heading};
use crate::ui::theme::{self, FAINT};

pub struct Menu {
    actor: Actor,
    at: Pos2,
    /// What to call each handler, its script, and its line.
    handlers: Vec<(String, String, u32)>,
}

enum Choice {
    /// A script, at a line.
    Open(String, u32),
    Add(EventKind),
}

impl Menu {
    pub(super) fn new(desk: Desk<'_>, actor: &Actor, at: Pos2) -> Self {
        let handlers = desk.world.listeners(actor.id()).into_iter().map(|listener| {
            let label = format!("{} of {}, line {}", listener.handler.function, listener.actor, listener.handler.line);
            (label, listener.script.name().to_owned(), listener.handler.line)
        });
        Self { actor: actor.clone(), at, handlers: handlers.collect() }
    }

    /// `owner` is the script actor that a new handler goes to.
    fn contents(&self, ui: &mut Ui, owner: Option<&Actor>) -> Option<Choice> {
        let mut chosen = None;
        heading(ui, &format!("HANDLERS OF {}", self.actor.name));
        for (label, script, line) in &self.handlers {
            if ui.button(label).clicked() {
                chosen = Some(Choice::Open(script.clone(), *line));
            }
        }
        if self.handlers.is_empty() {
            ui.colored_label(FAINT, "none yet");
        }
        ui.separator();
        let Some(owner) = owner else {
            ui.colored_label(FAINT, "To add one, first click a script actor, or place one.");
            return chosen;
        };
        heading(ui, &format!("ADD A HANDLER TO {}", owner.name));
        for &event in EventKind::ALL {
            if ui.button(format!("on {}", event.name().replace('_', " "))).clicked() {
                chosen = Some(Choice::Add(event));
            }
        }
        chosen
    }
}

impl EditMode {
    pub(super) fn show_menu(&mut self, context: &Context, desk: Desk<'_>, selected: Option<&Actor>) {
        let Some(menu) = self.menu.take() else { return };
        let owner = selected.into_iter().chain([&menu.actor]).find(|actor| actor.script.is_some());
        let area = Area::new(Id::unique("actor menu")).order(Order::Tooltip).fixed_pos(menu.at).fade_in(false);
        let shown = area.show(context, |ui| {
            ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
            theme::panel().show(ui, |ui| menu.contents(ui, owner)).inner
        });
        match (shown.inner, owner) {
            (Some(Choice::Open(script, line)), _) => {
                self.outcome = None;
                self.open_script(desk, &script, line);
            }
            (Some(Choice::Add(event)), Some(owner)) => _ = self.add_handler(desk, owner, &menu.actor, event),
            _ if shown.response.clicked_elsewhere() => {}
            _ => self.menu = Some(menu),
        }
    }

    /// Has the script of `owner` hear an actor, and opens the handler.
    fn add_handler(&mut self, desk: Desk<'_>, owner: &Actor, heard: &Actor, event: EventKind) -> Option<()> {
        let script = owner.script.as_ref()?;
        let binding = if owner.name == heard.name { None } else { Some(self.binding_to(desk, owner, heard)?) };
        let added = desk.editor.add_handler(script, binding.as_deref(), event);
        let line = added.as_ref().ok().and_then(Edit::line);
        self.report(added, format!("{script}.rhai handles {} of {}", event.name(), heard.name));
        self.open_script(desk, script, line?);
        Some(())
    }

    /// Binds the actor first, if the script actor does not have it yet.
    fn binding_to(&mut self, desk: Desk<'_>, owner: &Actor, target: &Actor) -> Option<String> {
        if let Some((binding, _)) = owner.bindings.iter().find(|(_, bound)| **bound == target.name) {
            return Some(binding.clone());
        }
        let script = desk.world.script(owner.script.as_ref()?);
        let binding = Editor::binding_name(&target.name, |name| {
            owner.bindings.contains_key(name) || script.is_some_and(|script| script.binding(name).is_some())
        });
        let bound = desk.editor.bind(&owner.name, &binding, &target.name, false);
        self.report(bound, format!("{binding} is {}", target.name)).then_some(binding)
    }
}
