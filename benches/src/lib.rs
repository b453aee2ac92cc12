//! Hemiola's benchmarks, beside its peers.
