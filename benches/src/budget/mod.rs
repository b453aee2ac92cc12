//! The `budget` group: more objects than a time budget has room for.

mod bands;
pub(crate) mod bevy;
mod bound;
mod cases;
mod costs;
mod hemiola;
mod peers;
mod scene;
mod session;
mod staleness;
mod types;

use std::time::Duration;

pub(crate) use cases::{cases, entry};
pub(crate) use hemiola::Hemiola;
pub(crate) use peers::RoundRobin;
pub(crate) use scene::{Agent, Frame, Scene, Twist};

/// A way to choose who ticks.
pub(crate) trait Strategy {
    /// Before the frame's other work.
    fn begin(&mut self, _frame: &Frame) {}

    /// Moves every agent, as part of the other work. Only the strategies of a [`Twist::Moving`] case need it.
    fn walk(&mut self) {
        unreachable!("this strategy has no case in which agents move");
    }

    /// After the other work.
    fn tick(&mut self, frame: &mut Frame);

    /// After the frame, and not timed.
    fn read_stats(&mut self) {}

    /// `index` is below the number of agents.
    fn agent_mut(&mut self, index: usize) -> &mut Agent;

    /// Before these agents are replaced.
    fn prefetch(&mut self, indices: &[usize]) {
        indices.iter().for_each(|&index| hemiola_jobs::prefetch(self.agent_mut(index)));
    }

    /// One agent leaves and is returned, and `newcomer` joins. In a plain list it takes over the leaver's turn.
    fn replace(&mut self, index: usize, newcomer: Agent) -> Agent {
        std::mem::replace(self.agent_mut(index), newcomer)
    }

    fn visit(&self, visitor: &mut dyn FnMut(&Agent));

    fn set_active(&mut self, _active: bool) {}

    fn uses_workers(&self) -> bool {
        false
    }

    /// For a strategy that keeps such stats.
    fn ranking(&self) -> Option<Ranking> {
        None
    }
}

/// Totals over all frames so far.
#[derive(Clone, Copy)]
pub(crate) struct Ranking {
    time: Duration,
    /// Of the sets, the share whose list was late.
    late_share: f64,
}

/// What a frame stands for.
pub(crate) const FRAME: Duration = Duration::from_nanos(16_666_667);
