//! Why a call was refused.

/// Why a call was refused. Nothing has changed when one is returned.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A set's [`Settings`](crate::Settings) cannot work.
    #[error("tick set `{set}`: {problem}")]
    Setting {
        /// The set's name.
        set: String,
        /// Which setting, and what it must be.
        problem: &'static str,
    },
    /// A set has this name already.
    #[error("there is already a tick set named `{0}`")]
    DuplicateName(String),
    /// [`Settings::after`](crate::Settings::after) names no set.
    #[error("tick set `{set}` runs after `{missing}`, but no set has that name; add that one first")]
    MissingPrerequisite {
        /// The set that waits.
        set: String,
        /// The name that it gave.
        missing: String,
    },
    /// A set would wait for one whose [`Phase`](crate::Phase) comes after its own.
    #[error("tick set `{set}` runs after `{prerequisite}`, which is in a later phase")]
    PrerequisiteInLaterPhase {
        /// The set that waits.
        set: String,
        /// The set that it waits for.
        prerequisite: String,
    },
    /// Each of these sets waits for the next, and the last is the first again.
    #[error("tick sets wait for each other: {}", .0.join(" -> "))]
    Cycle(Vec<String>),
    /// The manager is full.
    #[error("a tick manager holds at most 65,536 sets")]
    TooManySets,
    /// A [`FrameBudget::Rate`](crate::FrameBudget::Rate) is out of range.
    #[error("the frame rate must be a number of at least 1")]
    FrameRate,
    /// The game clock's speed is out of range.
    #[error("the time scale must be from 0 to 1,000,000")]
    TimeScale,
    /// The bytes are not a whole [`Recording`](crate::Recording); the text says how.
    #[error("not a usable recording: {0}")]
    Recording(&'static str),
    /// A later release wrote the recording.
    #[error("the recording has format version {found}, and this build reads version {supported}")]
    RecordingVersion {
        /// The version of the bytes.
        found: u32,
        /// The newest that this build knows.
        supported: u32,
    },
    /// A [`BudgetUser`](crate::BudgetUser)'s weight is out of range.
    #[error("budget user `{0}`: the weight must be a finite number above zero")]
    BudgetWeight(String),
    /// The call is for the time between frames.
    #[error(
        "some sets have yet to run in this frame; call this after `run`, or `end_frame` if a driven set sits it out"
    )]
    FrameUnderWay,
    /// [`run_shared`](crate::Ticks::run_shared) would have come to a set that may change the world.
    #[error("tick set `{0}` is local and needs `&mut` of the world; give it a phase of its own and use `run_until`")]
    LocalSet(String),
    /// A set cannot be removed while another runs after it.
    #[error("tick set `{set}` cannot be removed, because `{dependent}` runs after it")]
    StillNeeded {
        /// The set to remove.
        set: String,
        /// A set that names it in [`Settings::after`](crate::Settings::after).
        dependent: String,
    },
    /// Replies outgrew [`Settings::max_replies`](crate::Settings::max_replies), and those on their way were dropped.
    #[error("tick set `{set}`: its receivers had over {limit} replies on their way at once, so all were dropped")]
    Avalanche {
        /// The set whose receivers sent them.
        set: String,
        /// The limit.
        limit: usize,
    },
    /// A snapshot does not fit the manager's sets, or something is not registered; the text says what.
    #[error("tick snapshot: {0}")]
    Snapshot(String),
    /// The bytes are not a whole save; the text says how.
    #[error("the tick snapshot is damaged: {0}")]
    DamagedSnapshot(String),
    /// The save is from a later release, or from another version of the game.
    #[error("tick snapshot: {0}")]
    SnapshotVersion(String),
}
