//! The end of a stage: publishing what ticked, delivering the mail, and publishing what that changed. It visits only the
//! sets concerned.

use std::cmp::Reverse;

use arrayvec::ArrayVec;

use super::Ticks;
use super::sets::Kind;
use crate::handle::Handle;
use crate::letters::{Message, Receive};
use crate::set::publishing::WORTH_SHARING;
use crate::settings::Place;
use crate::stats::Overhead;

/// How many times a stage answers messages with messages. It keeps two objects that always reply from hanging the frame.
const REPLY_ROUNDS: usize = 8;
/// The most sets that publish at once. Any others follow on the game thread.
const MAX_SIDE_BY_SIDE: usize = 64;

impl<W: ?Sized> Ticks<W> {
    #[inline]
    pub(super) fn settle(&mut self, mark: &mut u64) {
        if !self.frame.unsettled.is_empty() {
            self.publish_and_deliver(mark);
        }
    }

    fn publish_and_deliver(&mut self, mark: &mut u64) {
        let _zone = hemiola_trace::zone!("ticks: publish and deliver");
        let mut senders = std::mem::take(&mut self.frame.unsettled);
        senders.sort_unstable();
        // All publishing comes first, because mail can move the rows that the logs name.
        let published = self.publish_side_by_side(&senders, mark);
        for &number in &senders {
            let Some(set) = self.sets.touch(number) else { continue };
            set.state_mut().pass_panic(&mut self.frame.panic);
            if let Some(board) = self.boards.get_mut(number.into()).filter(|_| !published.contains(&number)) {
                let _memory = set.state().schedule.memory();
                set.publish_ticked(board, Some(&self.budgets.common.jobs));
                set.state_mut().charge(Overhead::Publish, self.budgets.common.stopwatch.lap(mark));
            }
        }
        self.deliver_all(senders, mark);
    }

    /// Sends a message from outside any tick, such as a player's input. It is received at once, and so are the replies. It is
    /// dropped if its target has been removed.
    pub fn send<T: Receive<M> + 'static, M: Send + 'static>(&mut self, to: Handle<T>, message: M) {
        let Some(set) = self.sets.get_mut(to.set) else { return };
        set.mail_mut().post(to.set, Message(to, message));
        let (mut senders, mut mark) = (std::mem::take(&mut self.frame.unsettled), self.budgets.common.stopwatch.now());
        senders.push(to.set);
        self.refresh_touched(&mut mark);
        self.deliver_all(senders, &mut mark);
        self.frame.panic.resume();
    }

    fn deliver_all(&mut self, mut senders: Vec<u16>, mark: &mut u64) {
        for _ in 0..=REPLY_ROUNDS {
            senders.drain(..).for_each(|number| self.deliver(number, mark));
            std::mem::swap(&mut senders, &mut self.sets.receivers);
            senders.sort_unstable();
            senders.dedup();
            senders.retain(|&number| self.sets.get_mut(number).is_some_and(|set| set.post_replies(&mut self.error)));
        }
        // Replies that are left go out after their set's next turn.
        senders.clear();
        self.frame.unsettled = senders;
        self.refresh_touched(mark);
    }

    /// Publishes whole sets that tick in parallel on a thread each, if that pays, and returns their numbers. They share
    /// the cost by their ticks.
    fn publish_side_by_side(&mut self, senders: &[u16], mark: &mut u64) -> ArrayVec<u16, MAX_SIDE_BY_SIDE> {
        if senders.len() < 2 || self.budgets.common.jobs.workers() == 0 {
            return ArrayVec::new();
        }
        let states = (senders.iter().filter(|&&number| self.sets.kind(number) == Some(Kind::Shared)))
            .filter_map(|&number| self.sets.get(number).map(|set| set.state()))
            .filter(|state| state.schedule.settings().ticking == Place::Parallel && state.vacated.is_some())
            .take(MAX_SIDE_BY_SIDE);
        let ticked: usize = states.clone().map(|state| state.schedule.tally().ticked).sum();
        let numbers: ArrayVec<_, MAX_SIDE_BY_SIDE> = states.map(|state| state.number).collect();
        if numbers.len() < 2 || ticked < WORTH_SHARING {
            return ArrayVec::new();
        }
        let sets = self.sets.shared.iter_mut().filter(|set| numbers.binary_search(&set.state().number).is_ok());
        let mut sets: ArrayVec<_, MAX_SIDE_BY_SIDE> = sets.collect();
        sets.sort_unstable_by_key(|set| set.state().number);
        let mut work: ArrayVec<_, MAX_SIDE_BY_SIDE> = sets.into_iter().zip(self.boards.each_mut(&numbers)).collect();
        // The largest go first, so that the threads end together.
        work.sort_unstable_by_key(|(set, _)| Reverse(set.state().schedule.tally().ticked));
        let fair_share = ticked / (self.budgets.common.jobs.workers() + 1);
        self.budgets.common.jobs.for_each(&mut work, |(set, board)| {
            let _memory = set.state().schedule.memory();
            // Splitting a set copies its views twice.
            let splits = set.state().schedule.tally().ticked > fair_share + fair_share / 2;
            set.publish_ticked(*board, splits.then_some(&self.budgets.common.jobs));
        });
        let each = self.budgets.common.stopwatch.lap(mark) as f64 / ticked as f64;
        for state in work.into_iter().map(|(set, _)| set.state_mut()) {
            state.charge(Overhead::Publish, (each * state.schedule.tally().ticked as f64) as u64);
        }
        numbers
    }

    /// Does what one set's objects asked for.
    fn deliver(&mut self, number: u16, mark: &mut u64) {
        let default_replies = self.default_replies();
        let Some(set) = self.sets.get_mut(number) else { return };
        let (_memory, mut mail) = (set.state().schedule.memory(), std::mem::take(set.mail_mut()));
        mail.deliver(&mut self.sets, (&self.boards, default_replies));
        let Some(set) = self.sets.get_mut(number) else { return };
        *set.mail_mut() = mail;
        set.end_delivery();
        set.state_mut().charge(Overhead::Mail, self.budgets.common.stopwatch.lap(mark));
    }

    /// Brings the views and priority inputs up to date with what the game or the mail has changed.
    pub(super) fn refresh_touched(&mut self, mark: &mut u64) {
        while let Some(set) = self.sets.pop_touched() {
            if set.state().is_dirty() {
                let _memory = set.state().schedule.memory();
                set.refresh(self.boards.get_mut(set.state().number.into()));
                let state = set.state_mut();
                state.charge(Overhead::Refresh, self.budgets.common.stopwatch.lap(mark));
                state.pass_panic(&mut self.frame.panic);
            }
        }
    }
}
