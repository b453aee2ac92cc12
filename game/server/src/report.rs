//! The figures of a run.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use groveback_sim::{Config, Server, TICK_RATE, Traffic};
use hdrhistogram::Histogram;
use hemiola_trace::Stat;
use serde_json::{Value, json};

/// One a second, for a minute, with both ends.
const HASHES_KEPT: usize = 61;

pub struct Report {
    config: Config,
    /// In microseconds.
    tick_times: Histogram<u64>,
    missed_ticks: u64,
    most_players: usize,
    changes: u64,
    traffic: Traffic,
    foliage_hashes: BTreeMap<u64, u64>,
    plots: [Stat; 2],
}

impl Report {
    pub fn new(config: Config) -> Self {
        Self {
            config,
            tick_times: Histogram::new_with_max(60_000_000, 3).expect("these are valid bounds"),
            missed_ticks: 0,
            most_players: 0,
            changes: 0,
            traffic: Traffic::default(),
            foliage_hashes: BTreeMap::new(),
            plots: [Stat::timer("server/tick"), Stat::counter("server/players")],
        }
    }

    /// Notes a tick that stood for `ticks`, and took `work` with the datagrams before it.
    pub fn record(&mut self, server: &Server, ticks: u32, work: Duration) {
        self.tick_times.saturating_record(work.as_micros() as u64);
        self.missed_ticks += u64::from(ticks - 1);
        self.most_players = self.most_players.max(server.players());
        (self.changes, self.traffic) = (server.changes(), server.traffic());
        self.foliage_hashes.extend(server.foliage_hash());
        if self.foliage_hashes.len() > HASHES_KEPT {
            self.foliage_hashes.pop_first();
        }
        self.plots[0].set(work.as_secs_f64() * 1e3);
        self.plots[1].set(server.players() as f64);
    }

    fn tick_ms(&self) -> [f64; 3] {
        [0.5, 0.99, 1.0].map(|quantile| self.tick_times.value_at_quantile(quantile) as f64 / 1e3)
    }

    pub fn to_json(&self) -> Value {
        let [p50, p99, max] = self.tick_ms();
        // Hashes are text, since many JSON readers round a 64-bit number.
        let hashes: BTreeMap<_, _> =
            self.foliage_hashes.iter().map(|(tick, hash)| (tick, format!("{hash:016x}"))).collect();
        json!({
            "scene": self.config.scene.name(),
            "seed": self.config.seed,
            "tick_rate": TICK_RATE,
            "ticks": self.tick_times.len(),
            "missed_ticks": self.missed_ticks,
            "tick_ms": { "p50": p50, "p99": p99, "max": max },
            "most_players": self.most_players,
            "changes": self.changes,
            "bytes_received": self.traffic.received,
            "bytes_sent": self.traffic.sent,
            "datagrams_dropped": self.traffic.dropped,
            "foliage_hashes": hashes,
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([p50, p99, max], Traffic { received, sent, dropped, .. }) = (self.tick_ms(), self.traffic);
        writeln!(f, "ticks    {} at {TICK_RATE} Hz, {} missed", self.tick_times.len(), self.missed_ticks)?;
        writeln!(f, "tick ms  p50 {p50:.2}, p99 {p99:.2}, max {max:.2}")?;
        writeln!(f, "players  at most {}, who made {} changes", self.most_players, self.changes)?;
        write!(f, "traffic  {received} bytes in, {sent} out, {dropped} datagrams dropped")
    }
}
