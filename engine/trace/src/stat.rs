//! The registry of named figures.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::registry::{Name, Registry};

static STATS: Registry<StatEntry> = Registry::new();

/// What a [`Stat`]'s value measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StatKind {
    /// A plain number.
    Counter,
    /// Milliseconds.
    Timer,
    /// Bytes.
    Bytes,
}

// A cache line each, because different threads write neighbouring stats.
#[repr(align(64))]
pub(crate) struct StatEntry {
    pub(crate) name: Name,
    kind: StatKind,
    /// The bits of an `f64`. Relaxed throughout: a stat publishes nothing but itself.
    value: AtomicU64,
}

/// A handle to a named figure, which keeps its last value. Make it once and keep it.
///
/// Handles with the same name share one value, and the first one sets the kind. Slashes group names, as in
/// `ticks/herd/spent`. Each distinct name is kept until the process ends.
///
/// ```
/// use hemiola_trace::Stat;
///
/// Stat::counter("paths/backlog").set(12.0);
/// assert_eq!(Stat::find("paths/backlog").map(Stat::get), Some(12.0));
/// ```
#[derive(Clone, Copy)]
pub struct Stat(pub(crate) &'static StatEntry);

impl Stat {
    /// A plain number.
    pub fn counter(name: &str) -> Self {
        Self::new(name, StatKind::Counter)
    }

    /// A time in milliseconds.
    pub fn timer(name: &str) -> Self {
        Self::new(name, StatKind::Timer)
    }

    /// A size in bytes.
    pub fn bytes(name: &str) -> Self {
        Self::new(name, StatKind::Bytes)
    }

    fn new(name: &str, kind: StatKind) -> Self {
        Self(STATS.intern(name, |name| {
            crate::tracy::configure_plot(name, kind);
            StatEntry { name, kind, value: AtomicU64::new(0) }
        }))
    }

    /// The stat with this name, if somebody has made it.
    pub fn find(name: &str) -> Option<Self> {
        STATS.find(name).map(Self)
    }

    /// Every stat, oldest first. Takes no lock and allocates nothing.
    pub fn all() -> impl Iterator<Item = Self> {
        STATS.iter().map(Self)
    }

    /// Replaces the value.
    #[inline]
    pub fn set(self, value: f64) {
        self.0.value.store(value.to_bits(), Relaxed);
    }

    /// Adds to the value. Additions from several threads are all kept.
    pub fn add(self, amount: f64) {
        self.0.value.update(Relaxed, Relaxed, |bits| (f64::from_bits(bits) + amount).to_bits());
    }

    /// The value, which starts at zero.
    #[inline]
    pub fn get(self) -> f64 {
        f64::from_bits(self.0.value.load(Relaxed))
    }

    /// The stat's name.
    pub fn name(self) -> &'static str {
        self.0.name.as_str()
    }

    /// What the value measures.
    pub fn kind(self) -> StatKind {
        self.0.kind
    }
}

impl fmt::Debug for Stat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {} ({:?})", self.name(), self.get(), self.kind())
    }
}
