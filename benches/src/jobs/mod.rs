//! The `jobs` group: the same graphs, loops and joins on each scheduler.

mod graphs;
mod joins;
mod loops;
mod schedulers;

pub(crate) use schedulers::bevy_executor;

use crate::{Case, Entry, Group, Options};

pub(crate) fn cases(options: &Options) -> Vec<Case> {
    let mut cases = graphs::cases(options.workers);
    cases.extend(loops::cases(options.workers));
    cases.push(joins::case(options.workers));
    cases
}

fn case(name: &str, objects: usize, frames: usize, entries: Vec<Entry>) -> Case {
    Case { group: Group::Jobs, name: name.to_owned(), objects, frames, note: None, entries }
}
