//! Three ways to tick a stampede, side by side.

use std::time::Duration;

use egui::{Grid, RichText, Ui};
use groveback_sim::{Game, Staleness, Strategy};

use super::theme::{self, FAINT, GOLD, TEXT};

const WAYS: [&str; 3] = ["tick everything", "distance bands", "the budget"];
/// The first seconds of a trial gather the herd and fill caches, and do not count. The horn sounds after them.
const SETTLING: f32 = 1.0;

/// The frames since a way of ticking was last chosen.
#[derive(Default)]
struct Trial {
    frames: u32,
    worst_frame: Duration,
    sim: Duration,
    worst_sim: Duration,
    staleness: Staleness,
}

#[derive(Default)]
pub struct Comparison {
    trials: [Trial; 3],
    /// The strategy on trial, with the ground that it is on, and the game time at which it began.
    present: Option<((Strategy, u32), f32)>,
}

fn way(strategy: Strategy) -> usize {
    match strategy {
        Strategy::Naive | Strategy::Batched | Strategy::Parallel => 0,
        Strategy::Bands => 1,
        _ => 2,
    }
}

impl Comparison {
    /// After a frame that took `work`.
    pub fn note_frame(&mut self, game: &Game, work: Duration) {
        let (subject, trial) = ((game.strategy(), game.terrain_version()), &mut self.trials[way(game.strategy())]);
        match self.present {
            _ if !game.is_stampede() => self.present = None,
            Some((was, began)) if was == subject => {
                if game.seconds() >= began + SETTLING {
                    let sim = game.stats().sim;
                    (trial.frames, trial.sim) = (trial.frames + 1, trial.sim + sim);
                    (trial.worst_frame, trial.worst_sim) = (trial.worst_frame.max(work), trial.worst_sim.max(sim));
                    trial.staleness.observe(game);
                }
            }
            _ => (self.present, *trial) = (Some((subject, game.seconds())), Trial::default()),
        }
    }

    pub fn show(&self, ui: &mut Ui) {
        let Some(((strategy, _), _)) = self.present else { return };
        ui.add_space(6.0);
        ui.label(RichText::new("THE SAME HERD AND HORN, IN MILLISECONDS").size(11.0).color(GOLD));
        Grid::new("comparison").min_row_height(0.0).spacing([14.0, 2.0]).show(ui, |ui| {
            let near = format!("time since a tick,\nwithin {} m", Staleness::NEAR);
            theme::headings(ui, &["", "worst\nframe", "simulation:\nmean, worst", &near]);
            for (index, (name, trial)) in WAYS.into_iter().zip(&self.trials).enumerate() {
                let color = if index == way(strategy) { GOLD } else { TEXT };
                ui.colored_label(color, name);
                trial.cells().into_iter().flatten().for_each(|cell| drop(ui.colored_label(color, cell)));
                ui.end_row();
            }
        });
        ui.colored_label(FAINT, "B tries the next. Bands are tuned to the budget's time.");
    }
}

impl Trial {
    fn cells(&self) -> Option<[String; 3]> {
        let millis = |time: Duration| time.as_secs_f64() * 1e3;
        let mean = self.sim.checked_div(self.frames)?;
        Some([
            format!("{:.0}", millis(self.worst_frame)),
            format!("{:.1}, {:.1}", millis(mean), millis(self.worst_sim)),
            self.staleness.near_seconds().map_or("none near".into(), |age| format!("{:.0}", age * 1e3)),
        ])
    }
}

#[cfg(test)]
mod tests {
    use groveback_sim::{Config, Input};

    use super::*;

    #[test]
    fn each_way_keeps_its_latest_trial_without_the_frames_that_gathered_the_herd() {
        let mut game =
            Game::new(&Config { scale: 0.02, workers: 0, deterministic: true, ..Config::default() }).unwrap();
        let mut comparison = Comparison::default();
        for (strategy, worst) in [(Strategy::Batched, 90), (Strategy::Bands, 40), (Strategy::Batched, 70)] {
            game.call_stampede(strategy);
            for frame in 0..20 {
                game.step(&Input::default(), Duration::from_millis(100));
                let work = [(0, 500), (15, worst)].iter().find(|slow| slow.0 == frame).map_or(5, |slow| slow.1);
                comparison.note_frame(&game, Duration::from_millis(work));
            }
        }
        let rows = comparison.trials.each_ref().map(|trial| trial.cells().map(|[worst, _, age]| (worst, age)));
        assert_eq!(rows, [Some(("70".into(), "50".into())), Some(("40".into(), "50".into())), None]);
    }
}
