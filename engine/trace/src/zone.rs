//! Named scopes on a thread's timeline.

use std::fmt;
use std::marker::PhantomData;
use std::sync::OnceLock;

use web_time::Instant;

use crate::registry::{Name, Registry};
use crate::{recorder, tracy};

static LABELS: Registry<LabelEntry> = Registry::new();

pub(crate) struct LabelEntry {
    name: Name,
    pub(crate) location: tracy::Location,
}

/// A zone's name that is known only at run time, such as a job's. Make it once and keep it.
///
/// Each distinct name is kept until the process ends.
///
/// ```
/// let label = hemiola_trace::Label::new(&format!("squad {}", 3));
/// for _ in 0..10 {
///     let _zone = label.zone();
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Label(pub(crate) &'static LabelEntry);

impl Label {
    /// The label with this name.
    pub fn new(name: &str) -> Self {
        Self(LABELS.intern(name, |name| LabelEntry { name, location: tracy::Location::new(name) }))
    }

    /// The label's name.
    pub fn as_str(self) -> &'static str {
        self.0.name.as_str()
    }

    /// Opens a zone, which lasts until the guard drops.
    #[inline]
    pub fn zone(self) -> Zone {
        Zone::new(crate::is_recording().then(|| Open::begin(self)))
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Label {}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// An open zone. Zones on one thread must end in the reverse of the order in which they began, as scopes do.
#[must_use = "a zone ends when its guard drops: write `let _zone = ...`"]
pub struct Zone {
    open: Option<Open>,
    on_one_thread: PhantomData<*const ()>,
}

impl Zone {
    #[inline]
    fn new(open: Option<Open>) -> Self {
        Self { open, on_one_thread: PhantomData }
    }
}

impl Drop for Zone {
    #[inline]
    fn drop(&mut self) {
        if let Some(open) = &self.open {
            open.end();
        }
    }
}

struct Open {
    label: Label,
    start: Option<Instant>,
    span: tracy::Span,
}

impl Open {
    #[cold]
    fn begin(label: Label) -> Self {
        Self { label, span: tracy::Span::begin(&label.0.location), start: recorder::is_on().then(Instant::now) }
    }

    #[cold]
    fn end(&self) {
        if let Some(start) = self.start {
            recorder::zone(self.label, start);
        }
        self.span.end();
    }
}

/// What [`zone!`](crate::zone!) keeps at its call site.
pub struct ZoneSite {
    name: &'static str,
    label: OnceLock<Label>,
}

#[doc(hidden)]
impl ZoneSite {
    pub const fn new(name: &'static str) -> Self {
        Self { name, label: OnceLock::new() }
    }

    #[inline]
    pub fn zone(&self) -> Zone {
        Zone::new(crate::is_recording().then(|| Open::begin(*self.label.get_or_init(|| Label::new(self.name)))))
    }
}

/// Opens a zone with a constant name, which lasts until the guard drops.
///
/// ```
/// fn cull() {
///     let _zone = hemiola_trace::zone!("cull");
/// }
/// ```
#[macro_export]
macro_rules! zone {
    ($name:expr) => {{
        static SITE: $crate::ZoneSite = $crate::ZoneSite::new($name);
        SITE.zone()
    }};
}
