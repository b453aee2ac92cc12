//! The overlay's memory view: bytes by tag, and what grew since a snapshot.

use std::time::Duration;

use egui::{Grid, Ui};
use hemiola_trace::MemorySnapshot;
use web_time::Instant;

use super::theme::{self, BLUE, GREEN, RED};
use crate::report::bytes;

/// A snapshot asks the operating system, so the view takes only a few a second.
const REFRESH: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct MemoryView {
    latest: Option<(Instant, MemorySnapshot)>,
    baseline: Option<(Instant, MemorySnapshot)>,
}

fn refresh(latest: &mut Option<(Instant, MemorySnapshot)>) -> &(Instant, MemorySnapshot) {
    latest.take_if(|(taken, _)| taken.elapsed() > REFRESH);
    latest.get_or_insert_with(|| (Instant::now(), MemorySnapshot::take()))
}

impl MemoryView {
    pub fn heap_bytes(&mut self) -> usize {
        refresh(&mut self.latest).1.heap_bytes
    }

    pub fn show(&mut self, ui: &mut Ui, gpu_bytes: u64) {
        let latest = refresh(&mut self.latest);
        let now = &latest.1;
        let size = |count: usize| bytes(count as f64);
        let attributed = 100.0 * now.attributed_share();
        ui.label(format!(
            "Heap {}, peak {}, {attributed:.0}% attributed",
            size(now.heap_bytes),
            size(now.peak_heap_bytes)
        ));
        let rest = now.untracked_bytes().map_or("unknown".to_owned(), size);
        ui.label(format!("GPU {}; rest of the process {rest}", bytes(gpu_bytes as f64)));

        ui.horizontal(|ui| {
            if ui.button("Take a snapshot").clicked() {
                self.baseline = Some(latest.clone());
            }
            if let Some((taken, _)) = self.baseline
                && ui.button(format!("Stop comparing with {} s ago", taken.elapsed().as_secs())).clicked()
            {
                self.baseline = None;
            }
        });
        Grid::new("memory").min_row_height(0.0).show(ui, |ui| match &self.baseline {
            Some((_, baseline)) => {
                theme::headings(ui, &["tag", "change", "allocations"]);
                for growth in now.growth_since(baseline) {
                    ui.label(growth.name);
                    ui.colored_label(if growth.bytes > 0 { RED } else { GREEN }, bytes(growth.bytes as f64));
                    ui.label(growth.allocations.to_string());
                    ui.end_row();
                }
            }
            None => {
                theme::headings(ui, &["tag", "", "live", "peak"]);
                for tag in &now.tags {
                    ui.label(tag.name);
                    theme::bar(ui, 44.0, tag.live_bytes as f32 / now.tags[0].live_bytes.max(1) as f32, BLUE);
                    ui.label(size(tag.live_bytes));
                    ui.label(size(tag.peak_bytes));
                    ui.end_row();
                }
            }
        });
    }
}
