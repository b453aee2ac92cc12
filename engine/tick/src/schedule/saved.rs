//! A copy of all that decides a schedule's future.

use std::sync::Arc;

use super::Schedule;
use super::ranking::Mode;
use super::state::State;
use crate::column::saved_struct;
use crate::rank::{Knowledge, Price};
use crate::settings::Settings;

saved_struct! {
    pub(crate) struct SavedSchedule {
        pub(super) state: State,
        pub(super) mode: Mode,
        pub(super) fed: bool,
        pub(super) knowledge: Option<Knowledge>,
        /// That of a budget of the set's own. The frame budget is a time, which no copy repeats.
        pub(super) price: Price,
    }
}

impl SavedSchedule {
    /// That of a set with no objects, for which `time` has passed.
    #[cfg(feature = "serde")]
    pub(crate) fn empty(time: u64) -> Self {
        Self { state: State { clock: super::clock::SetClock::at(time), ..State::default() }, ..Self::default() }
    }
}

impl Schedule {
    /// Ends the pass under way, which changes nothing under a count.
    pub(crate) fn save(&mut self, saved: &mut SavedSchedule) {
        let has_mirror = self.with_knowledge(|this, knowledge| {
            this.state.level_changes.append(&mut knowledge.mirror.level_changes);
            saved.knowledge.get_or_insert_default().clone_from(knowledge);
        });
        if has_mirror.is_none() {
            saved.knowledge = None;
        }
        self.with_own_price(|price| saved.price.clone_from(price));
        saved.state.clone_from(&self.state);
        (saved.mode, saved.fed) = (self.ranking.mode, self.ranking.fed);
    }

    /// `saved` was made under settings that rank like these, unless they have a budget of time.
    pub(crate) fn restore(&mut self, saved: &SavedSchedule, settings: Arc<Settings>) {
        let _memory = self.memory();
        self.with_knowledge(|_, _| ());
        self.set_settings(settings);
        if saved.knowledge.is_some() {
            self.make_mirror();
        } else {
            self.ranking.member = None;
        }
        if let Some(saved) = &saved.knowledge {
            self.with_knowledge(|_, knowledge| knowledge.clone_from(saved));
        }
        self.with_own_price(|price| price.clone_from(&saved.price));
        self.state.clone_from(&saved.state);
        (self.ranking.mode, self.ranking.fed) = (saved.mode, saved.fed);
        self.ranking.forget_list();
        self.level_changes.clear();
        self.out.log.clear();
    }

    fn with_own_price(&self, work: impl FnOnce(&mut Price)) {
        if let Some(purse) = self.purse.as_ref().filter(|_| self.settings.share().is_none()) {
            work(purse.lock().ranker(&self.common).price());
        }
    }
}
