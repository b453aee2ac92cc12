//! Ranking all the sets of one budget, away from the game thread.
//!
//! Each set is a *member*, with a *mirror* of its rows. When a frame begins and the ranker is idle, each member is handed
//! the *journal* of what changed, and a *pass* starts. It scores the rows that may be due, finds the one score down to
//! which they fit in the budget, and makes each member a list.

mod block;
mod calendar;
mod lists;
mod member;
mod mirror;
mod price;
mod ranker;
mod scan;
mod scorer;
mod select;
mod tiers;

#[cfg(feature = "serde")]
pub(crate) use calendar::Calendar;
pub(crate) use member::{Knowledge, List, Member, Request, SharedMember};
pub(crate) use mirror::{Change, LONG_JOURNAL, Stamp};
pub(crate) use price::Price;
pub(crate) use ranker::Ranker;
pub(crate) use scan::{alone, value_of};
