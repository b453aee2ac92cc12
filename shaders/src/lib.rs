//! The WGSL sources of hemiola-render.
