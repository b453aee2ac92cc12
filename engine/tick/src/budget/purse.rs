//! One budget, with the ranking of those who draw on it. The frame budget has one, and so has each other ranked set.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Common;
use super::ledger::Ledger;
use crate::priority::Viewer;
use crate::rank::Ranker;
use crate::settings::Unit;

/// Only a custom priority runs under this lock, and its panics are caught.
#[derive(Default)]
pub(crate) struct Purse(Mutex<Books>);

impl Purse {
    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, Books> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(crate) struct Books {
    pub ledger: Ledger,
    /// Made with the first set that ranks.
    pub ranker: Option<Box<Ranker>>,
    /// The time that starting this frame's ranking took, until a set takes it into its stats.
    pub starting_time: u64,
    /// The stopwatch's reading after the latest turn, or a user's work.
    pub ticked: u64,
}

impl Books {
    pub fn ranker(&mut self, common: &Common) -> &mut Ranker {
        self.ranker.get_or_insert_with(|| Box::new(Ranker::new(Arc::clone(&common.stopwatch))))
    }

    #[inline]
    pub fn is_ranking(&self) -> bool {
        self.ranker.as_ref().is_some_and(|ranker| !ranker.is_idle())
    }

    /// Gets ready for the frame's claims.
    pub fn open(&mut self) {
        self.ledger.clear();
        if let Some(ranker) = &mut self.ranker {
            ranker.open();
        }
    }

    /// Divides `total` among the claims, and starts ranking those who asked.
    pub fn close(&mut self, unit: Unit, total: u64, viewers: &[Viewer], common: &Common) {
        self.ledger.divide(total as f64);
        if let Some(ranker) = &mut self.ranker {
            let budget = if unit == Unit::Unlimited { f64::INFINITY } else { self.ledger.ranked_budget };
            ranker.start((unit, budget, self.ledger.ranked_demand), viewers, &common.jobs);
        }
    }

    /// Ends the pass under way, here if no worker has it.
    pub fn finish_ranking(&mut self) {
        if let Some(ranker) = &mut self.ranker {
            ranker.finish();
        }
    }

    pub fn shift_origin(&mut self, offset: [f32; 3]) {
        if let Some(ranker) = &mut self.ranker {
            ranker.price().shift(offset);
        }
    }
}
