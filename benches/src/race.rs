//! Runs a case's contenders in turns, and sums up their times.

use serde::{Deserialize, Serialize};

use crate::{Case, Group};

/// Contenders take turns of this many frames, so that a slow spell of the machine falls on all of them.
const TURN_FRAMES: usize = 50;
/// Untimed frames before each turn: the last contender has left the caches cold, and its threads spinning.
const LEAD_IN_FRAMES: usize = 2;
/// Further untimed frames before the first turn.
const WARM_UP_FRAMES: usize = 20;

/// One contender's result in one case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The case's family.
    pub group: Group,
    /// The case's name.
    pub case: String,
    /// The contender's name.
    pub contender: String,
    /// In the `scaling` group, how many threads it had, the game thread included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threads: Option<usize>,
    /// How many objects or jobs the case has.
    pub objects: usize,
    /// How many frames were timed.
    pub frames: usize,
    /// The median cost of a whole frame to the game thread.
    pub p50_ns: u64,
    /// Its 99th percentile.
    pub p99_ns: u64,
    /// The slowest frame.
    pub max_ns: u64,
    /// The mean.
    pub mean_ns: u64,
    /// A hash of the work done. It has 53 bits, so that any JSON reader keeps it exactly.
    pub checksum: u64,
    /// A measured fact about the workload.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// For a case with a budget.
    #[serde(flatten)]
    pub freshness: Option<Freshness>,
}

/// How well a budget was spent, worked out from what the ticks wrote into their objects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Freshness {
    /// The budget; zero if it is a count.
    pub budget_ns: u64,
    /// The mean number of ticks in a frame.
    pub ticks_per_frame: f64,
    /// The weighted mean age of the objects, over the second half of the run.
    pub staleness_frames: Option<f64>,
    /// The mean age of the objects within 20 m of a viewer, over the same frames.
    #[serde(default)]
    pub near_staleness_frames: Option<f64>,
    /// Staleness over the least that the budget can buy, or the mean time if that is more.
    pub staleness_ratio: Option<f64>,
    /// What the ticks of those frames would take in a plain loop, over what the frames took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work_share: Option<f64>,
    /// The longest that any object waited, or is still waiting.
    pub max_wait_frames: u32,
    /// How many objects waited for the whole run. If any did, a longer run would be staler.
    #[serde(default)]
    pub never_ticked: u32,
    /// The mean time a frame that adding and removing objects took. It is not part of the frame's cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub churn_ns: Option<u64>,
    /// For Hemiola, the mean CPU time a frame that ranking took on any thread, by the set's own stats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ranking_ns: Option<u64>,
    /// For Hemiola, the share of the turns whose ranked list came late, by the sets' own stats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub late_share: Option<f64>,
    /// The median time that moving every object took, where they move in every frame. It is not part of the frame's cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub move_ns: Option<u64>,
    /// The median number of frames that a long task took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_frames: Option<u32>,
}

impl Row {
    /// Whether this is the peer that ticks by distance bands.
    pub(crate) fn is_bands(&self) -> bool {
        self.contender.ends_with("bands")
    }

    /// How many times as much as `base` it does: ticks under a budget, and otherwise frames in the same time.
    pub(crate) fn speed_up(&self, base: &Self) -> f64 {
        match self.freshness.as_ref().zip(base.freshness.as_ref()) {
            Some((own, base)) => own.ticks_per_frame / base.ticks_per_frame,
            None => base.p50_ns as f64 / self.p50_ns as f64,
        }
    }
}

/// How many frames a contender does in all, for `frames` timed ones.
pub(crate) fn frames_run(frames: usize) -> usize {
    WARM_UP_FRAMES + frames + frames.div_ceil(TURN_FRAMES) * LEAD_IN_FRAMES
}

/// Times `frames` frames (at least one) of each contender. `progress` gets the share that is done, from 0 to 1.
pub fn race(case: &Case, frames: usize, progress: &mut dyn FnMut(f64)) -> Vec<Row> {
    let frames = frames.max(1);
    progress(0.0);
    let mut runners: Vec<_> = case.entries.iter().map(|entry| (entry.build(), Vec::with_capacity(frames))).collect();
    for done in (0..frames).step_by(TURN_FRAMES) {
        let turn = TURN_FRAMES.min(frames - done);
        for (contender, times) in &mut runners {
            contender.set_active(true);
            (0..LEAD_IN_FRAMES + if done == 0 { WARM_UP_FRAMES } else { 0 }).for_each(|_| _ = contender.frame());
            times.extend((0..turn).map(|_| contender.frame().as_nanos() as u64));
            contender.set_active(false);
        }
        progress((done + turn) as f64 / frames as f64);
    }
    let rows = case.entries.iter().zip(runners).map(|(entry, (mut contender, mut times))| {
        times.sort_unstable();
        let percentile = |percent: usize| times[(frames * percent).div_ceil(100) - 1];
        Row {
            group: case.group,
            case: case.name.clone(),
            contender: entry.name.to_owned(),
            threads: entry.threads,
            objects: case.objects,
            frames,
            p50_ns: percentile(50),
            p99_ns: percentile(99),
            max_ns: percentile(100),
            mean_ns: times.iter().sum::<u64>() / frames as u64,
            checksum: contender.checksum() >> 11,
            note: case.note.clone(),
            freshness: contender.freshness(),
        }
    });
    rows.collect()
}

/// Says which of one case's contenders did different work, if they were all meant to do the same.
pub fn disagreement(rows: &[Row]) -> Option<String> {
    let first = rows.first().filter(|row| row.freshness.is_none())?;
    let odd = rows.iter().find(|row| row.checksum != first.checksum)?;
    Some(format!("in `{}`, the checksums of `{}` and `{}` differ", first.case, first.contender, odd.contender))
}
