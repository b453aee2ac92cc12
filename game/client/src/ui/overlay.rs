//! The profiling overlay: where the frame went, and switches to change it while the game runs.

use std::{collections::VecDeque, time::Duration};

use egui::{Align2, ComboBox, Context, Grid, Rect, ScrollArea, Sense, Slider, Stroke, Ui, pos2, vec2};
use groveback_sim::{BudgetStats, Game, Strategy};
use hemiola_trace::{Stat, StatKind};

use super::{
    hud::corner,
    inspector::Inspector,
    memory::MemoryView,
    species::SpeciesTable,
    theme::{self, BLUE, FAINT, GOLD, GREEN, RED},
};
use crate::{report::bytes, stage::Stage, window::Controls};

/// Frames in the graph, each two points wide.
const HISTORY: usize = 180;
const WIDTH: f32 = 2.0 * HISTORY as f32;

#[derive(Clone, Copy, PartialEq)]
enum Page {
    Frame,
    Memory,
    Stats,
}

pub struct Overlay {
    target_ms: f32,
    /// In milliseconds, oldest first: the time from one picture to the next, the work in it, and the simulation in that.
    history: VecDeque<[f32; 3]>,
    page: Page,
    memory: MemoryView,
    inspector: Inspector,
    species: SpeciesTable,
}

impl Overlay {
    pub fn new(frame_time: Duration) -> Self {
        let history = VecDeque::with_capacity(HISTORY);
        Self {
            target_ms: millis(frame_time),
            history,
            page: Page::Frame,
            memory: MemoryView::default(),
            inspector: Inspector::default(),
            species: SpeciesTable::default(),
        }
    }

    pub fn note_frame(&mut self, shown: Duration, work: Duration, sim: Duration) {
        if self.history.len() == HISTORY {
            self.history.pop_front();
        }
        self.history.push_back([shown, work, sim].map(millis));
    }

    pub fn show(&mut self, context: &Context, game: &mut Game, controls: &mut Controls, stage: &Stage) {
        let text = self.inspector.describe(game, controls.picked_animal.filter(|_| controls.staleness_view));
        if controls.staleness_view {
            corner(context, "tick view", Align2::RIGHT_CENTER, false, |ui| {
                ui.set_width(300.0);
                self.species.show(ui, game);
                if let Some(text) = text {
                    ui.separator();
                    // Its length changes from frame to frame, and the table must not jump.
                    ui.set_min_height(120.0);
                    ui.add(egui::Label::new(text).wrap());
                }
            });
        }
        if !controls.overlay {
            return;
        }
        corner(context, "overlay", Align2::LEFT_TOP, true, |ui| {
            ui.set_width(WIDTH);
            ui.horizontal(|ui| {
                for (page, name) in [(Page::Frame, "Frame"), (Page::Memory, "Memory"), (Page::Stats, "All stats")] {
                    ui.selectable_value(&mut self.page, page, name);
                }
            });
            let height = context.content_rect().height() - 70.0;
            ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| match self.page {
                Page::Frame => {
                    self.graph(ui);
                    budget(ui, &game.stats().budget);
                    switches(ui, game, controls);
                    ui.separator();
                    tick_sets(ui, game);
                    ui.separator();
                    counts(ui, game, stage, self.memory.heap_bytes());
                }
                Page::Memory => self.memory.show(ui, stage.stats().gpu_bytes),
                Page::Stats => registry(ui),
            });
        });
    }

    /// A bar for each frame, as long as the player saw it. Its work is in green, or red if it was late, with the
    /// simulation's part in blue; the target is a line.
    fn graph(&self, ui: &mut Ui) {
        let [shown, work, sim] = self.history.back().copied().unwrap_or_default();
        let worst = self.history.iter().map(|frame| frame[0]).fold(0.0, f32::max);
        ui.horizontal(|ui| {
            ui.label(format!("frame {shown:.1} ms"));
            ui.colored_label(GREEN, format!("work {work:.1}"));
            ui.colored_label(BLUE, format!("sim {sim:.1}"));
            ui.colored_label(FAINT, format!("worst {worst:.1}"));
        });
        let (rect, _) = ui.allocate_exact_size(vec2(WIDTH, 56.0), Sense::hover());
        let top_ms = worst.clamp(1.5 * self.target_ms, 6.0 * self.target_ms);
        let y = |ms: f32| rect.bottom() - rect.height() * (ms / top_ms).min(1.0);
        let mut bars = egui::Mesh::default();
        bars.add_colored_rect(rect, theme::WELL);
        for (index, &[shown, work, sim]) in self.history.iter().enumerate() {
            let left = rect.left() + 2.0 * index as f32;
            // Pacing alone makes a frame a little longer or shorter than the target.
            let is_late = shown > 1.2 * self.target_ms || work > self.target_ms;
            let [waiting, working] = if is_late { [RED; 2] } else { [FAINT, GREEN] };
            for (ms, color) in [(shown, waiting.gamma_multiply(0.4)), (work, working), (sim, BLUE)] {
                bars.add_colored_rect(Rect::from_min_max(pos2(left, y(ms)), pos2(left + 2.0, rect.bottom())), color);
            }
        }
        ui.painter().add(bars);
        ui.painter().hline(rect.x_range(), y(self.target_ms), Stroke::new(1.0, GOLD));
    }
}

fn millis(time: Duration) -> f32 {
    time.as_secs_f32() * 1e3
}

/// One bar for the frame's budget, in its users' colours. The line is where the budget ends.
fn budget(ui: &mut Ui, budget: &BudgetStats) {
    let users = || budget.users.iter().zip([GREEN, GOLD, BLUE, theme::VIOLET, FAINT].into_iter().cycle());
    let (rect, _) = ui.allocate_exact_size(vec2(WIDTH, 12.0), Sense::hover());
    let points_per_ms = WIDTH / millis(budget.spent()).max(1.15 * millis(budget.total)).max(1e-6);
    ui.painter().rect_filled(rect, 0, theme::WELL);
    let mut left = rect.left();
    for (user, color) in users() {
        let right = left + millis(user.spent) * points_per_ms;
        ui.painter().rect_filled(Rect::from_x_y_ranges(left..=right, rect.y_range()), 0, color);
        left = right;
    }
    ui.painter().vline(rect.left() + millis(budget.total) * points_per_ms, rect.y_range(), Stroke::new(2.0, RED));
    ui.horizontal(|ui| {
        for (user, color) in users() {
            ui.colored_label(color, format!("{} {:.2}", user.name, millis(user.spent)));
        }
    });
}

fn switches(ui: &mut Ui, game: &mut Game, controls: &mut Controls) {
    ui.horizontal(|ui| {
        let mut chosen = game.strategy();
        ComboBox::from_id_salt("strategy").width(120.0).selected_text(chosen.name()).show_ui(ui, |ui| {
            for strategy in Strategy::ALL {
                ui.selectable_value(&mut chosen, strategy, strategy.name());
            }
        });
        if chosen != game.strategy() {
            game.set_strategy(chosen);
            controls.news.push(format!("Strategy: {chosen}"));
        }
        let mut stagger = game.stagger();
        if ui.checkbox(&mut stagger, "stagger debris").changed() {
            game.set_stagger(stagger);
        }
        ui.checkbox(&mut controls.staleness_view, "tick view");
    });
    ui.horizontal(|ui| {
        let mut budget = millis(game.tick_budget());
        ui.spacing_mut().slider_width = 220.0;
        let slider = Slider::new(&mut budget, 0.01..=20.0).logarithmic(true).show_value(false);
        // A low target frame rate has a budget past the slider's end, which merely looking must not change.
        let slider = slider.clamping(egui::SliderClamping::Edits);
        if ui.add(slider).changed() {
            game.set_tick_budget(Duration::from_secs_f32(budget / 1e3));
        }
        ui.label(format!("budget {budget:.2} ms"));
    });
}

fn tick_sets(ui: &mut Ui, game: &Game) {
    Grid::new("tick sets").min_row_height(0.0).show(ui, |ui| {
        theme::headings(ui, &["tick set", "", "ms / budget", "ticked", "wait ms"]);
        for set in &game.stats().tick_sets {
            let (spent, budget) = (millis(set.spent), set.budget.map(millis));
            let used = spent / budget.unwrap_or(millis(game.stats().sim)).max(1e-6);
            ui.label(set.name);
            theme::bar(ui, 48.0, used, budget.map_or(BLUE, |_| if used > 1.05 { RED } else { GREEN }));
            ui.label(budget.map_or(format!("{spent:.2} / none"), |budget| format!("{spent:.2} / {budget:.2}")));
            ui.label(format!("{} / {}", set.ticked, set.objects));
            ui.label(format!("{:.0}", millis(set.max_wait)));
            ui.end_row();
        }
    });
}

fn counts(ui: &mut Ui, game: &Game, stage: &Stage, heap: usize) {
    let (debris, drawn) = (&game.stats().debris, stage.stats());
    let passes = drawn.pass_times().map(|(pass, time)| format!("{pass} {:.1}", millis(time)));
    let rows = [
        ("debris", format!("{} waiting, {} drawn, {} skipped", debris.pending, drawn.debris_drawn, debris.skipped)),
        ("plants", format!("{} of {} drawn", drawn.plants_drawn, game.stats().plants + game.view().ground_plants())),
        ("triangles", format!("{}, {} in shadows", drawn.triangles, drawn.shadow_triangles)),
        ("also drawn", format!("{} creatures, {} animals", drawn.hosts_drawn, drawn.animals_drawn)),
        ("draw calls", format!("{}, {} for plants", drawn.draw_calls, drawn.garden_draw_calls)),
        ("uploaded", bytes(drawn.upload_bytes as f64)),
        ("GPU ms", passes.collect::<Vec<_>>().join(", ")),
        ("memory", format!("{} heap, {} GPU", bytes(heap as f64), bytes(drawn.gpu_bytes as f64))),
        ("quality", format!("{:.2}", stage.level())),
    ];
    Grid::new("counts").min_row_height(0.0).show(ui, |ui| {
        for stat in Stat::all().filter(|stat| stat.name().ends_with("worker use %")) {
            ui.colored_label(FAINT, "worker use");
            ui.horizontal(|ui| {
                theme::bar(ui, 100.0, stat.get() as f32 / 100.0, BLUE);
                ui.label(format!("{:.0}%", stat.get()));
            });
            ui.end_row();
        }
        for (name, text) in rows {
            ui.colored_label(FAINT, name);
            ui.label(text);
            ui.end_row();
        }
    });
}

/// Every stat that the engine or the game has registered.
fn registry(ui: &mut Ui) {
    let mut stats: Vec<Stat> = Stat::all().collect();
    stats.sort_by_key(|stat| stat.name());
    Grid::new("registry").min_row_height(0.0).show(ui, |ui| {
        for stat in stats {
            ui.label(stat.name());
            ui.label(match stat.kind() {
                StatKind::Timer => format!("{:.3} ms", stat.get()),
                StatKind::Bytes => bytes(stat.get()),
                _ => ((stat.get() * 100.0).round() / 100.0).to_string(),
            });
            ui.end_row();
        }
    });
}
