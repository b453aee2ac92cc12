//! An actor's context menu: the handlers that it has, and new ones.

use egui::{Area, Context, Id, Order, Pos2, TextWrapMode, Ui};
use hemiola_world::{Actor, ActorId, Editor, Error, EventKind};

use super::{Desk, EditMode, heading};
use crate::ui::theme::{self, FAINT};

pub struct Menu {
    actor: Actor,
    at: Pos2,
    /// What to call each handler, its script, and its line.
    handlers: Vec<(String, String, u32)>,
}

/// A line of a script to open.
type Place = (String, u32);

impl Menu {
    pub(super) fn new(desk: Desk<'_>, actor: &Actor, at: Pos2) -> Self {
        let handlers = desk.world.listeners(actor.id()).into_iter().map(|listener| {
            let label = format!("{} of {}, line {}", listener.handler.function, listener.actor, listener.handler.line);
            (label, listener.script.name().to_owned(), listener.handler.line)
        });
        Self { actor: actor.clone(), at, handlers: handlers.collect() }
    }

    /// `owner` is the script actor that a new handler goes to.
    fn contents(&self, ui: &mut Ui, desk: Desk<'_>, owner: Option<&Actor>) -> Option<Result<Place, Error>> {
        let mut chosen = None;
        heading(ui, &format!("HANDLERS OF {}", self.actor.name));
        for (label, script, line) in &self.handlers {
            if ui.button(label).clicked() {
                chosen = Some(Ok((script.clone(), *line)));
            }
        }
        if self.handlers.is_empty() {
            ui.colored_label(FAINT, "none yet");
        }
        ui.separator();
        let Some((owner, script)) = owner.and_then(|owner| Some((owner, owner.script.as_ref()?))) else {
            ui.colored_label(FAINT, "To add one, first click a script actor, or place one.");
            return chosen;
        };
        heading(ui, &format!("ADD A HANDLER TO {}", owner.name));
        for &event in EventKind::ALL {
            if ui.button(format!("on {}", event.name().replace('_', " "))).clicked() {
                chosen = Some(self.add_handler(desk, owner, script, event).map(|line| (script.clone(), line)));
            }
        }
        chosen
    }

    /// Binds the actor first, if the script actor does not have it yet.
    fn add_handler(&self, desk: Desk<'_>, owner: &Actor, script: &str, event: EventKind) -> Result<u32, Error> {
        if owner.name == self.actor.name {
            return desk.editor.add_handler(script, None, event);
        }
        let known = owner.bindings.iter().find(|(_, target)| ActorId::of(target) == self.actor.id());
        let binding = match known {
            Some((binding, _)) => binding.clone(),
            None => {
                let declared =
                    |name: &str| desk.world.script(script).is_some_and(|script| script.binding(name).is_some());
                let binding =
                    Editor::binding_name(&self.actor.name, |name| declared(name) || owner.bindings.contains_key(name));
                desk.editor.bind(&owner.name, &binding, &self.actor.name, false)?;
                binding
            }
        };
        desk.editor.add_handler(script, Some(&binding), event)
    }
}

impl EditMode {
    pub(super) fn show_menu(&mut self, context: &Context, desk: Desk<'_>, selected: Option<&Actor>) {
        let Some(menu) = &self.menu else { return };
        let owner = selected.or(menu.actor.script.is_some().then_some(&menu.actor));
        let area = Area::new(Id::unique("actor menu")).order(Order::Tooltip).fixed_pos(menu.at).fade_in(false);
        let shown = area.show(context, |ui| {
            ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
            theme::panel().show(ui, |ui| menu.contents(ui, desk, owner)).inner
        });
        if shown.inner.is_some() || shown.response.clicked_elsewhere() {
            self.menu = None;
        }
        match shown.inner {
            Some(Ok((script, line))) => self.open_script(desk, &script, line),
            Some(Err(error)) => self.outcome = Some(Err(error.to_string())),
            None => {}
        }
    }
}
