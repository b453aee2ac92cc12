//! A task graph that is built once and run every frame.
