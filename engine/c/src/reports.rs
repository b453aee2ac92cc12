//! Tiers, stats and explanations.

use std::mem::offset_of;
use std::time::Duration;

use hemiola_tick::{Reason, Trouble};

use crate::error::{Code, write_c_string};
use crate::handles::Handle;
use crate::pointers::{Growing, output, outputs, write_sized};

/// `hemiola_tier_change`.
#[repr(C)]
struct TierChange {
    id: u64,
    from: u32,
    to: u32,
}

/// `hemiola_stats`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Stats {
    objects: u64,
    asleep: u64,
    ticked: u64,
    forced: u64,
    extra_slices: u64,
    deferred: u64,
    overdue: u64,
    late_lists: u64,
    oldest_wait: f64,
    budget: f64,
    spent: f64,
    overshoot: f64,
    tick_time: f64,
    ranking_time: f64,
}

// SAFETY: it holds only numbers.
unsafe impl Growing for Stats {
    const FIRST_SIZE: usize = offset_of!(Self, ranking_time) + size_of::<f64>();
}

impl From<hemiola_tick::Stats> for Stats {
    fn from(stats: hemiola_tick::Stats) -> Self {
        Self {
            objects: stats.objects as u64,
            asleep: stats.asleep as u64,
            ticked: stats.ticked as u64,
            forced: stats.forced as u64,
            extra_slices: stats.extra_slices as u64,
            deferred: stats.deferred as u64,
            overdue: stats.overdue as u64,
            late_lists: stats.late_lists,
            oldest_wait: stats.oldest_wait.as_secs_f64(),
            budget: stats.budget.map_or(f64::INFINITY, |budget| budget.as_secs_f64()),
            spent: stats.spent.as_secs_f64(),
            overshoot: stats.overshoot.as_secs_f64(),
            tick_time: stats.tick_time.as_secs_f64(),
            ranking_time: stats.ranking_time.as_secs_f64(),
        }
    }
}

/// `hemiola_explanation`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Explanation {
    reason: u32,
    weight: f32,
    waited: f64,
    cost: f64,
    interval: f64,
    text: [u8; 1024],
}

// SAFETY: it holds only numbers.
unsafe impl Growing for Explanation {
    const FIRST_SIZE: usize = offset_of!(Self, text) + 1024;
}

impl From<hemiola_tick::Explanation> for Explanation {
    fn from(mut explanation: hemiola_tick::Explanation) -> Self {
        let troubles = std::mem::take(&mut explanation.troubles);
        let sentences: Vec<_> = std::iter::once(explanation.to_string()).chain(troubles.iter().map(advice)).collect();
        let mut text = [0; _];
        write_c_string(&sentences.join(" "), &mut text);
        let if_known = |time: Option<Duration>| time.map_or(-1.0, |time| time.as_secs_f64());
        Self {
            reason: number_of(explanation.reason),
            weight: explanation.weight.unwrap_or(-1.0),
            waited: explanation.waited.as_secs_f64(),
            cost: if_known(explanation.cost),
            interval: if_known(explanation.interval),
            text,
        }
    }
}

fn number_of(reason: Reason) -> u32 {
    match reason {
        Reason::Ticked => 1,
        Reason::Asleep => 2,
        Reason::JustJoined => 3,
        Reason::Paused => 4,
        Reason::PhaseToCome => 5,
        Reason::NotDue => 6,
        Reason::Dormant => 7,
        Reason::OutOfBudget { .. } => 8,
        Reason::Outranked => 9,
        Reason::ListLate => 10,
        _ => 0,
    }
}

/// In the header's names, where those differ from Rust's.
fn advice(trouble: Trouble) -> String {
    let text = match trouble {
        Trouble::NoPosition => "Some objects have no position, so they rank last: call `set_positions`.",
        Trouble::NoViewer => "There is no viewer, so distance decides nothing: call `set_viewers`.",
        Trouble::NoViewCone => "No viewer has a `field_of_view`, so every object counts as seen.",
        Trouble::PriorityUnused => "The set has neither a budget nor tiers, so its `falloff` does nothing.",
        Trouble::NoWorkers => "There are no workers, so `parallel` does nothing.",
        Trouble::ForcedOverBudget => "Forced ticks take the whole budget: see `always_within` and `always_tick`.",
        Trouble::TickOverBudget => "One tick takes longer than the whole budget: cut it up with `again`.",
        Trouble::TimeCutOff => "A frame of over a second, or `max_steps`, cut off some time.",
        _ => return trouble.to_string(),
    };
    text.to_owned()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_get_tier(set: Handle, id: u64, tier: *mut u32) -> Code {
    set.with_set("hemiola_get_tier", |set| {
        let key = set.key(id)?;
        // SAFETY: as the header says.
        unsafe { output(tier, "tier") }?.write(set.table.tier(key).expect("an id's key is alive") as u32);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_get_tier_changes(
    set: Handle,
    changes: *mut TierChange,
    capacity: usize,
    count: *mut usize,
) -> Code {
    set.with_set("hemiola_get_tier_changes", |set| {
        // SAFETY: as the header says.
        let (changes, count) = unsafe { (outputs(changes, capacity, "changes")?, output(count, "count")?.write(0)) };
        for (key, from, to) in set.table.tier_changes() {
            // A removed id may be a pointer to what has been freed.
            let Some(&id) = set.table.get(key) else { continue };
            if let Some(change) = changes.get_mut(*count) {
                change.write(TierChange { id, from: from as u32, to: to as u32 });
            }
            *count += 1;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_get_stats(set: Handle, stats: *mut Stats, size: usize) -> Code {
    // SAFETY: as the header says.
    set.with_set("hemiola_get_stats", |set| unsafe { write_sized(set.table.stats().into(), stats, size, "stats") })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_explain(set: Handle, id: u64, explanation: *mut Explanation, size: usize) -> Code {
    set.with_set("hemiola_explain", |set| {
        let key = set.key(id)?;
        // SAFETY: as the header says.
        unsafe { write_sized(set.table.explain(key).into(), explanation, size, "explanation") }
    })
}
