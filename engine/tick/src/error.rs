//! Why settings or a recording were refused.

/// Why a call was refused. Nothing has changed when one is returned.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum Error {
    #[error("tick set `{set}`: {problem}")]
    Setting { set: String, problem: &'static str },
    #[error("there is already a tick set named `{0}`")]
    DuplicateName(String),
    #[error("tick set `{set}` runs after `{missing}`, but no set has that name; add that one first")]
    MissingPrerequisite { set: String, missing: String },
    #[error("tick set `{set}` runs after `{prerequisite}`, which is in a later phase")]
    PrerequisiteInLaterPhase { set: String, prerequisite: String },
    #[error("tick sets wait for each other: {}", .0.join(" -> "))]
    Cycle(Vec<String>),
    #[error("a tick manager holds at most 65,536 sets")]
    TooManySets,
    #[error("the frame rate must be a number of at least 1")]
    FrameRate,
    #[error("the time scale must be from 0 to 1,000,000")]
    TimeScale,
    #[error("not a usable recording: {0}")]
    Recording(&'static str),
    #[error("the recording has format version {found}, and this build reads version {supported}")]
    RecordingVersion { found: u32, supported: u32 },
}
