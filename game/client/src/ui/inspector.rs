//! What the tick view says of the animal that was clicked.

use groveback_sim::{AnimalId, Game, Strategy};

/// Follows one animal from frame to frame, because a tick uses up the wait that earned it.
#[derive(Default)]
pub struct Inspector {
    /// The animal, and the game time of its latest tick.
    seen: Option<(AnimalId, f32)>,
    /// The seconds that it waited for that tick.
    wait: Option<f32>,
}

impl Inspector {
    /// Why the animal did or did not tick in this frame. Call it in every frame, with `None` while none is shown.
    pub fn describe(&mut self, game: &Game, animal: Option<AnimalId>) -> Option<String> {
        let ticked_at = animal.and_then(|animal| game.animals(animal.species).get(animal.slot as usize));
        let now = animal.zip(ticked_at.map(|view| view.time));
        self.wait = match (std::mem::replace(&mut self.seen, now), now) {
            (Some((was, before)), Some((is, after))) if was == is => {
                (after > before).then_some(after - before).or(self.wait)
            }
            _ => None,
        };
        let animal = animal?;
        let mut text = game.explain(animal);
        if game.changed_animals(animal.species).contains(&animal.slot) {
            text.push_str(why_it_ticked(game.strategy()));
        }
        text.extend(self.wait.map(|wait| format!("\nIts latest tick came after a wait of {:.0} ms.", wait * 1e3)));
        Some(text)
    }
}

fn why_it_ticked(strategy: Strategy) -> &'static str {
    match strategy {
        // The game's own answer is the reason already.
        Strategy::Naive | Strategy::Bands => "",
        Strategy::Batched | Strategy::Parallel => " Without a budget, every animal ticks in every frame.",
        Strategy::RoundRobin => " Its turn came before the budget ran out.",
        Strategy::PriorityInline
        | Strategy::PriorityParallel
        | Strategy::PriorityAsync
        | Strategy::AllCores
        | Strategy::AllAsync => " It ranked high enough among all kinds: by its weight, its wait and its cost.",
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use groveback_sim::{Config, Input, Species};

    use super::*;

    #[test]
    fn an_animal_that_ticked_gets_a_reason_and_its_wait() {
        let config = Config { scale: 0.05, workers: 0, deterministic: true, ..Config::default() };
        let mut game = Game::new(&config).unwrap();
        let [sheep, deer] = [Species::Sheep, Species::Deer].map(|species| Some(AnimalId { species, slot: 0 }));
        for (strategy, reason) in [
            (Strategy::Batched, "every frame"),
            (Strategy::RoundRobin, "Its turn"),
            (Strategy::PriorityInline, "ranked high"),
        ] {
            game.set_strategy(strategy);
            let (mut inspector, mut text) = (Inspector::default(), String::new());
            for _ in 0..4 {
                game.step(&Input::default(), Duration::from_millis(20));
                text = inspector.describe(&game, sheep).unwrap();
            }
            assert!(text.contains(reason) && text.contains("a wait of 20 ms"), "{text}");
            assert!(!inspector.describe(&game, deer).unwrap().contains("a wait of"), "that was the sheep's wait");
            assert_eq!(inspector.describe(&game, None), None);
        }
    }
}
