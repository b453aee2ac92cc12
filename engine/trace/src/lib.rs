//! Zones, stats and memory tags, for Tracy or a trace file.
