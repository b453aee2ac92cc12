//! Allocations and bytes.

use hemiola_tick::{Budget, Settings, Viewer};
use hemiola_trace::AllocationMeter;

use crate::rig::{Probe, Rig, strategies, us};

#[test]
fn a_steady_frame_allocates_nothing() {
    for budget in [Budget::Count(500), Budget::Time(us(500))] {
        for settings in strategies(budget) {
            // How long a late list is depends on the system's scheduler.
            let mut rig = Rig::new(usize::from(budget == Budget::Count(500)));
            let (set, _) = rig.add("probes", settings.clone(), 10_000);
            rig.ticks.publish(set);
            rig.ticks.set_viewers(&[Viewer::at([0.0; 3])]);
            rig.frames(150);
            let meter = AllocationMeter::new();
            let _counted = meter.enter();
            rig.frames(50);
            assert_eq!(meter.allocations(), 0, "{settings:?}");
        }
    }
}

#[test]
fn bookkeeping_is_at_most_43_bytes_an_object_and_a_megabyte() {
    for (settings, bytes) in [(Settings::priority_async(Budget::Count(8_000)), 43), (Settings::batched(), 22)] {
        for objects in [200_000, 530_000] {
            let (mut rig, meter) = (Rig::new(1), AllocationMeter::new());
            let _counted = meter.enter();
            let (set, _) = rig.add("probes", settings.clone(), 0);
            rig.ticks[set].extend((0..objects).map(|x| Probe::at(x as f32)));
            rig.ticks.set_viewers(&[Viewer::at([0.0; 3])]);
            rig.frames(10);
            let bookkeeping = meter.live_bytes() - objects * size_of::<Probe>();
            assert!(bookkeeping <= bytes * objects + 1_000_000, "{bookkeeping} bytes for {objects}");
        }
    }
}
