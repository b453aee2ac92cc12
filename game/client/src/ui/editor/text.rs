//! A script, open for editing at one of its handlers.

use egui::text::{CCursor, CCursorRange};
use egui::{Align, Align2, Context, ScrollArea, TextEdit};
use hemiola_world::Editor;

use super::{Desk, EditMode, heading};
use crate::{console::tell, ui::hud::corner};

/// However the game ends, text that was neither saved nor discarded is kept beside the script.
pub struct OpenScript {
    editor: Editor,
    name: String,
    /// As the file had it.
    saved: String,
    text: String,
    /// The line that the cursor is yet to go to.
    line: Option<u32>,
}

impl OpenScript {
    fn is_changed(&self) -> bool {
        !self.text.lines().eq(self.saved.lines())
    }
}

impl Drop for OpenScript {
    fn drop(&mut self) {
        if self.is_changed() {
            let name = &self.name;
            match self.editor.keep_unsaved(name, &self.text) {
                Ok(path) => tell!("The unsaved text of {name}.rhai is kept in {}.", path.display()),
                Err(error) => tell!("warning: {error}; this is the unsaved text of {name}.rhai:\n{}", self.text),
            }
        }
    }
}

impl EditMode {
    pub(super) fn open_script(&mut self, desk: Desk<'_>, name: &str, line: u32) {
        match (self.script.as_ref().filter(|open| open.is_changed()), desk.editor.read_script(name)) {
            (Some(open), _) => self.outcome = Some(Err(format!("Save or discard {}.rhai first", open.name))),
            (None, Err(error)) => self.outcome = Some(Err(error.to_string())),
            (None, Ok(saved)) => {
                let (editor, text) = (desk.editor.clone(), saved.replace("\r\n", "\n"));
                self.script = Some(OpenScript { editor, name: name.into(), text, saved, line: Some(line) });
            }
        }
    }

    pub(super) fn show_script(&mut self, context: &Context, desk: Desk<'_>) {
        let Some(open) = &mut self.script else { return };
        // A new binding, or another editor, may have changed the file.
        if let Some(saved) =
            desk.editor.read_script(&open.name).ok().filter(|now| !open.is_changed() && *now != open.saved)
        {
            (open.text, open.saved) = (saved.replace("\r\n", "\n"), saved);
        }
        let (mut save, mut close) = (false, false);
        corner(context, "script", Align2::RIGHT_BOTTOM, true, |ui| {
            ui.set_width(500.0);
            ui.horizontal(|ui| {
                heading(ui, &format!("scripts/{}.rhai", open.name));
                save = ui.add_enabled(open.is_changed(), egui::Button::new("Save")).clicked();
                close = ui.button(if open.is_changed() { "Discard" } else { "Close" }).clicked();
            });
            ScrollArea::vertical().min_scrolled_height(260.0).max_height(260.0).show(ui, |ui| {
                let field =
                    TextEdit::multiline(&mut open.text).code_editor().desired_width(f32::INFINITY).desired_rows(16);
                let mut shown = field.show(ui);
                if let Some(line) = open.line.take_if(|_| !ui.is_sizing_pass()) {
                    let through: usize =
                        open.text.split('\n').take(line as usize).map(|line| line.chars().count() + 1).sum();
                    let cursor = CCursor::new(through.saturating_sub(1));
                    ui.scroll_to_rect(
                        shown.galley.pos_from_cursor(cursor).translate(shown.galley_pos.to_vec2()),
                        Some(Align::Min),
                    );
                    shown.state.cursor.set_char_range(Some(CCursorRange::one(cursor)));
                    shown.state.store(context, shown.response.id);
                    shown.response.request_focus();
                }
            });
        });
        save |= context.input_mut(|input| input.consume_key(egui::Modifiers::COMMAND, egui::Key::S));
        if save {
            let written = desk.editor.write_script(&open.name, &open.saved, &open.text);
            let name = open.name.clone();
            if written.is_ok() {
                open.saved.clone_from(&open.text);
            }
            self.report(written, format!("{name}.rhai"));
        } else if close {
            open.text.clone_from(&open.saved);
            self.script = None;
        }
    }
}
