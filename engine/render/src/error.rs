//! Content that cannot be drawn.

/// Why something cannot be drawn. The renderer stays usable.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    /// A mesh contradicts itself.
    #[error(transparent)]
    Mesh(#[from] hemiola_foliage::ContentError),
    /// A height field contradicts itself.
    #[error("the terrain cannot be drawn: {0}")]
    Terrain(String),
    /// The tiles among one frame's hosts are not all of the same [`Ground`](hemiola_foliage::Ground).
    #[error("the tiles of one frame must all be of one ground; use a renderer for each ground")]
    TwoGrounds,
    /// An [`Offscreen`](crate::Offscreen) was asked for in a format that it cannot read back.
    #[error("a picture in {0:?} cannot be read back; use a format with 8 bits each of RGBA or BGRA")]
    Unreadable(wgpu::TextureFormat),
    /// Something is past a limit of the device or of the renderer.
    #[error("cannot draw {count} {what}; the limit here is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        count: u64,
        /// How many there may be.
        limit: u64,
    },
}

impl RenderError {
    pub(crate) fn check(what: &'static str, count: usize, limit: u64) -> Result<(), Self> {
        let count = count as u64;
        if count > limit { Err(Self::TooLarge { what, count, limit }) } else { Ok(()) }
    }
}
