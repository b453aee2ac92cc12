//! Sorting sets into stages by phase and prerequisites.

use std::cell::Cell;

use crate::{Budget, Error, Phase, Place, Settings};

pub(crate) struct Member<'a> {
    pub name: &'a str,
    pub settings: &'a Settings,
    pub local: bool,
}

/// Sets that do not see each other's results. Each list holds set numbers, ascending.
#[derive(Default)]
pub(crate) struct StagePlan {
    pub phase: Phase,
    depth: usize,
    /// These may change the world, so they go first and alone.
    pub local: Vec<usize>,
    pub here: Vec<usize>,
    /// Parallel sets with no budget of time, which may tick beside each other.
    pub spread: Vec<usize>,
    /// How long they took together in the latest frame, in nanoseconds.
    pub spread_time: Cell<u64>,
    pub on_worker: Vec<usize>,
}

impl StagePlan {
    /// Where the stage comes in a frame.
    pub fn position(&self) -> (Phase, usize) {
        (self.phase, self.depth)
    }
}

pub(crate) fn plan_stages(sets: &[Member<'_>]) -> Result<Vec<StagePlan>, Error> {
    let mut depths = vec![None; sets.len()];
    let mut stages: Vec<StagePlan> = Vec::new();
    for (index, set) in sets.iter().enumerate() {
        let (phase, depth) = (set.settings.phase, depth(sets, index, &mut depths, &mut Vec::new())?);
        let at = stages.binary_search_by_key(&(phase, depth), StagePlan::position).unwrap_or_else(|at| {
            stages.insert(at, StagePlan { phase, depth, ..StagePlan::default() });
            at
        });
        match set.settings.ticking {
            _ if set.local => stages[at].local.push(index),
            Place::Async => stages[at].on_worker.push(index),
            Place::Parallel if matches!(set.settings.budget, Budget::None | Budget::Count(_)) => {
                stages[at].spread.push(index);
            }
            _ => stages[at].here.push(index),
        }
    }
    Ok(stages)
}

/// The longest chain of prerequisites within the set's own phase.
fn depth(
    sets: &[Member<'_>],
    index: usize,
    known: &mut [Option<usize>],
    path: &mut Vec<usize>,
) -> Result<usize, Error> {
    if let Some(depth) = known[index] {
        return Ok(depth);
    }
    if let Some(start) = path.iter().position(|&earlier| earlier == index) {
        return Err(Error::Cycle(path[start..].iter().chain([&index]).map(|&i| sets[i].name.to_owned()).collect()));
    }
    path.push(index);
    let (set, mut longest) = (&sets[index], 0);
    for name in &set.settings.after {
        let Some(before) = sets.iter().position(|other| other.name == name) else {
            return Err(Error::MissingPrerequisite { set: set.name.to_owned(), missing: name.clone() });
        };
        if sets[before].settings.phase > set.settings.phase {
            return Err(Error::PrerequisiteInLaterPhase { set: set.name.to_owned(), prerequisite: name.clone() });
        }
        if sets[before].settings.phase == set.settings.phase {
            longest = longest.max(1 + depth(sets, before, known, path)?);
        }
    }
    path.pop();
    known[index] = Some(longest);
    Ok(longest)
}
