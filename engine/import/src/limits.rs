//! Bounds on totals. Each is charged from counts and headers, before the data is decoded.

use hemiola_foliage::MAX_PLANTS;

use crate::error::Result;

/// How much of something has been asked for, and how much may be.
#[derive(Clone, Copy)]
pub(crate) struct Total {
    what: &'static str,
    used: u64,
    limit: u64,
}

impl Total {
    const fn new(what: &'static str, limit: u64) -> Self {
        Self { what, used: 0, limit }
    }

    pub fn left(&self) -> u64 {
        self.limit.saturating_sub(self.used)
    }

    pub fn charge(&mut self, count: u64) -> Result<()> {
        self.used = self.used.saturating_add(count);
        let Self { what, used, limit } = *self;
        if used > limit {
            Err(format!("there are more than {limit} {what} in all, which is the limit"))
        } else {
            Ok(())
        }
    }
}

/// For one call of `load`, over all the files that it reads.
pub(crate) struct Totals {
    pub buffer_bytes: Total,
    pub clips: Total,
    pub instances: Total,
    pub keys: Total,
    pub texels: Total,
    pub triangles: Total,
    pub vertices: Total,
}

/// The numbers that one level's accessors may give, counted each time that they are read.
pub(crate) const NUMBERS: Total = Total::new("numbers read from its accessors", 1 << 29);

impl Default for Totals {
    fn default() -> Self {
        Self {
            buffer_bytes: Total::new("bytes of buffers", 2 << 30),
            clips: Total::new("clips", 4096),
            instances: Total::new("plants and instances", MAX_PLANTS as u64),
            keys: Total::new("animation keys", 1 << 24),
            texels: Total::new("texels", 1 << 28),
            triangles: Total::new("triangles", 1 << 24),
            vertices: Total::new("vertices", 1 << 24),
        }
    }
}
