//! How a run was shown, and how it ended.

use hemiola_trace::MemorySnapshot;

use crate::{error::Error, options::Options, output::Picture, session::Session, stage::Stage};

/// Saves what a run leaves behind, and gives its outcome.
pub type Conclude<'a> = dyn FnMut(&Options, &Session, Ending) -> Result<(), Error> + 'a;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Window,
    Offscreen,
    Headless,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Window => "window",
            Self::Offscreen => "offscreen",
            Self::Headless => "headless",
        }
    }
}

pub struct Ending {
    pub mode: Mode,
    pub drawing: Option<Drawing>,
    pub memory: MemorySnapshot,
    /// The last frame, if it was asked for.
    pub picture: Option<Picture>,
    /// What cut the run short. The frames before it are still reported.
    pub failure: Option<Error>,
}

pub struct Drawing {
    pub adapter: String,
    pub size: [u32; 2],
    pub level: f32,
    pub level_changes: u32,
    /// The last frame's jobs, in Graphviz's language.
    pub graph: String,
}

impl Ending {
    /// Call it while the renderer is alive, so that its memory is counted.
    pub fn new(mode: Mode, stage: Option<(&Stage, [u32; 2])>) -> Self {
        let drawing = stage.map(|(stage, size)| Drawing {
            adapter: stage.gpu().name(),
            size,
            level: stage.level(),
            level_changes: stage.level_changes(),
            graph: stage.graph(),
        });
        Self { mode, drawing, memory: MemorySnapshot::take(), picture: None, failure: None }
    }

    /// Adds the picture, if one was asked for, or the failure to take it.
    pub fn with(self, picture: Option<Result<Picture, Error>>) -> Self {
        match picture.transpose() {
            Ok(picture) => Self { picture, ..self },
            Err(failure) => self.fail(Some(failure)),
        }
    }

    /// Adds a failure, unless there is one already.
    pub fn fail(self, failure: Option<Error>) -> Self {
        Self { failure: self.failure.or(failure), ..self }
    }
}
