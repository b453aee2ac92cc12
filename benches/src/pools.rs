//! The peers' thread pools that several groups use.

/// Sets up rayon's global pool: the first call decides its size. The calling thread joins the pool, which saves it two
/// wake-ups a frame.
pub(crate) fn start_rayon(workers: usize) {
    _ = rayon::ThreadPoolBuilder::new().num_threads(workers + 1).use_current_thread().build_global();
}
