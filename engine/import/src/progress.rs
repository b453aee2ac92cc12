//! Following a long load.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// How far a long load has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, such as `decoding images`.
    pub stage: &'static str,
    /// How much of the stage is done.
    pub done: usize,
    /// How much there is.
    pub total: usize,
}

/// For [`Options::observer`](crate::Options::observer). Its clones share one function.
#[derive(Clone)]
pub struct Observer(Arc<Mutex<dyn FnMut(Progress) + Send>>);

impl Observer {
    /// `observe` is called often, such as once a row.
    pub fn new(observe: impl FnMut(Progress) + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(observe)))
    }

    pub(crate) fn tell(&self, progress: Progress) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)(progress);
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Observer(..)")
    }
}
