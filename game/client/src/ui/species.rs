//! The tick view's table of where the animals' time goes.

use egui::{Grid, Ui};
use groveback_sim::{Game, Species};

use super::theme::{self, GREEN};

/// The figures follow the game within about this many seconds, so that they can be read.
const SMOOTHING: f32 = 0.5;

#[derive(Default)]
pub struct SpeciesTable {
    /// By species, for each frame: the seconds spent, and the ticks.
    means: [[f32; 2]; 8],
}

impl SpeciesTable {
    /// Call it in every frame in which it is to be seen.
    pub fn show(&mut self, ui: &mut Ui, game: &Game) {
        let dt = game.view().dt().max(1e-4);
        for (means, set) in self.means.iter_mut().zip(&game.stats().tick_sets) {
            for (mean, now) in means.iter_mut().zip([set.spent.as_secs_f32(), set.ticked as f32]) {
                *mean += (now - *mean) * (dt / SMOOTHING).min(1.0);
            }
        }
        let total = self.means.iter().map(|[spent, _]| spent).sum::<f32>().max(f32::MIN_POSITIVE);
        Grid::new("species").min_row_height(0.0).spacing([10.0, 2.0]).show(ui, |ui| {
            theme::headings(ui, &["", "matters", "ticking", "share of the time"]);
            for (species, [spent, ticks]) in Species::ALL.into_iter().zip(self.means) {
                ui.label(species.name());
                ui.label(format!("× {}", species.importance()));
                let frames = game.animals(species).len() as f32 / ticks;
                ui.label(if frames < 1e4 { format!("1 of {:.1}", frames.max(1.0)) } else { String::new() });
                ui.horizontal(|ui| {
                    theme::bar(ui, 80.0, spent / total, GREEN);
                    ui.label(format!("{:.0}%", 100.0 * spent / total));
                });
                ui.end_row();
            }
        });
    }
}
