//! Everything that egui draws over the scene.

mod comparison;
mod editor;
mod hud;
mod inspector;
mod map;
mod marker;
mod memory;
mod overlay;
mod panels;
mod species;
mod theme;

use std::{collections::BTreeMap, time::Duration};

use groveback_sim::Game;
use hemiola_render::Gpu;
use hemiola_trace::{MemoryTag, zone};
use winit::{event::WindowEvent, window::Window};

use crate::{platform::HAS_FILES, session::Session, stage::Stage, window::Controls};
use editor::EditMode;
use hud::Hud;
use overlay::Overlay;
pub use panels::Panels;

pub struct Interface {
    context: egui::Context,
    input: egui_winit::State,
    hud: Hud,
    overlay: Overlay,
    /// By map, so that a journey loses no unsaved text.
    editors: BTreeMap<Option<usize>, EditMode>,
    memory: MemoryTag,
}

impl Interface {
    pub fn new(window: &Window, gpu: &Gpu, frame_time: Duration) -> Self {
        let memory = MemoryTag::new("client/interface");
        let _memory = memory.enter();
        let context = egui::Context::default();
        theme::apply(&context);
        let (scale, longest) = (window.scale_factor() as f32, gpu.device().limits().max_texture_dimension_2d as usize);
        Self {
            input: egui_winit::State::new(
                context.clone(),
                egui::ViewportId::ROOT,
                window,
                Some(scale),
                None,
                Some(longest),
            ),
            context,
            hud: Hud::default(),
            overlay: Overlay::new(frame_time),
            editors: BTreeMap::new(),
            memory,
        }
    }

    /// Takes a window event, and says whether it belongs to a panel.
    pub fn notice(&mut self, window: &Window, event: &WindowEvent) -> bool {
        // Only a text field gets keys: egui would keep Tab and Space for itself.
        let (is_key, typing) = (matches!(event, WindowEvent::KeyboardInput { .. }), self.context.text_edit_focused());
        if typing || !is_key {
            let _ = self.input.on_window_event(window, event);
        }
        if is_key {
            return typing;
        }
        let pointer = self.input.egui_input().events.iter().rev().find_map(|event| match event {
            egui::Event::PointerMoved(position) => Some(*position),
            _ => None,
        });
        // The pointer may have moved since the last layout, so egui's own answer can be a frame old.
        let layer = pointer.or(self.context.pointer_latest_pos()).and_then(|pointer| self.context.layer_id_at(pointer));
        layer.is_some_and(|layer| layer.order != egui::Order::Background)
    }

    /// Shows a line for a few seconds.
    pub fn announce(&mut self, text: String) {
        self.hud.announce(text);
    }

    pub fn note_frame(&mut self, shown: Duration, work: Duration, game: &Game) {
        self.hud.comparison.note_frame(game, work);
        self.overlay.note_frame(shown, work, game.stats().sim);
    }

    /// Lays the panels out and acts on what was clicked in them.
    pub fn lay_out(&mut self, window: &Window, session: &mut Session, controls: &mut Controls, stage: &mut Stage) {
        let (_zone, _memory) = (zone!("lay out the interface"), self.memory.enter());
        // In a small window the panels shrink, so that they do not cover each other.
        let size = window.inner_size().to_logical::<f32>(window.scale_factor());
        self.context.set_zoom_factor((size.width / 1024.0).min(size.height / 576.0).clamp(0.625, 1.0));
        let output = self.context.run_ui(self.input.take_egui_input(window), |ui| {
            self.hud.show(ui.ctx(), session, controls, stage);
            self.overlay.show(ui.ctx(), &mut session.game, controls, stage);
            let editor = self.editors.entry(session.game.map()).or_default();
            if HAS_FILES && controls.editing {
                editor.show(ui.ctx(), &session.game, controls.viewpoint);
            } else if !controls.overlay {
                marker::show(ui.ctx(), &session.game, controls.viewpoint);
            }
            map::show_troubles(ui.ctx(), &session.game);
            // These three share a corner.
            if controls.map_view && !controls.inventory && !(controls.editing && editor.has_open_script()) {
                map::show(ui.ctx(), &session.game, controls);
            }
        });
        self.input.handle_platform_output(window, output.platform_output);
        let primitives = self.context.tessellate(output.shapes, output.pixels_per_point);
        stage.panels().replace(primitives, output.textures_delta, output.pixels_per_point);
    }
}
