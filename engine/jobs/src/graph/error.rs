//! What can be wrong with a graph, or with one run of it.

use crate::JobPanic;

/// Why [`GraphBuilder::build`](super::GraphBuilder::build) refused a graph.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// Two jobs have one name.
    #[error("two jobs are named `{job}`; give each its own name")]
    DuplicateName {
        /// The name.
        job: String,
    },
    /// A dependency names no job.
    #[error("job `{job}` is ordered against `{missing}`, but no job has that name")]
    MissingJob {
        /// The job that declared the dependency.
        job: String,
        /// The name that it gave.
        missing: String,
    },
    /// A job uses a slot, a phase or a job id that another builder made.
    #[error("job `{job}` uses a slot, phase or job id of another graph; make it with this graph's builder")]
    ForeignHandle {
        /// The job.
        job: String,
    },
    /// Jobs wait for each other in a ring.
    #[error("these jobs wait for each other in a cycle: {}; remove one of the dependencies", ring(.jobs))]
    Cycle {
        /// Each must end before the next starts, and the last before the first.
        jobs: Vec<String>,
    },
    /// Two jobs use one slot, at least one writes it, and they could run at once.
    #[error(
        "jobs `{writer}` and `{other}` both use `{slot}`, which `{writer}` writes; order them with `after` or phases"
    )]
    Conflict {
        /// The slot.
        slot: String,
        /// A job that writes it.
        writer: String,
        /// A job that reads or writes it.
        other: String,
    },
    /// A job declares a slot that it writes more than once.
    #[error("job `{job}` writes `{slot}` and also declares it again; declare the write alone")]
    RepeatedSlot {
        /// The job.
        job: String,
        /// The slot.
        slot: String,
    },
}

fn ring(jobs: &[String]) -> String {
    jobs.iter().chain(jobs.first()).map(|job| format!("`{job}`")).collect::<Vec<_>>().join(" -> ")
}

/// Why [`Graph::run`](super::Graph::run) failed. Except after a panic, no job has run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// A job panicked. The jobs that depend on it were skipped, and the rest ran. Of several panics, this is the first.
    #[error(transparent)]
    Panicked(JobPanic),
    /// A slot that a job uses was given no binding.
    #[error("slot `{slot}` is not bound; pass its `bind` or `bind_mut` to `run`")]
    Unbound {
        /// The slot.
        slot: String,
    },
    /// A slot that a job writes was bound for reading.
    #[error("slot `{slot}` is written by a job; bind it with `bind_mut`")]
    ReadOnly {
        /// The slot.
        slot: String,
    },
    /// A slot was given two bindings.
    #[error("slot `{slot}` is bound twice; pass one binding for each slot")]
    BoundTwice {
        /// The slot.
        slot: String,
    },
    /// A binding is for another graph's slot.
    #[error("a binding is for a slot of another graph; make slots with this graph's builder")]
    ForeignSlot,
}
