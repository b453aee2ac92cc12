//! Sets that the game drives, updates or removes.

use hemiola_tick::{Budget, Error, FrameBudget, Place, Reason, Replay, Settings, Viewer};

use crate::rig::{FRAME, Probe, Rig, ms, us};

#[test]
fn a_driven_set_ticks_borrowed_data_under_its_budget_once_a_frame() {
    let mut rig = Rig::new(0);
    rig.ticks.set_frame_budget(FrameBudget::Time(us(100))).unwrap();
    let ids = rig.ticks.add_driven_set("ids", Settings::round_robin(Budget::Share(1.0)), |_| None).unwrap();
    rig.ticks[ids].extend(0..300_usize);
    let mut lived = vec![0; 300];
    for frame in 0..4 {
        rig.ticks.begin_frame(ms(10));
        rig.ticks.run(&mut rig.watch);
        for _ in 0..if frame == 1 { 0 } else { 2 } {
            rig.ticks.run_set(ids, |id, cx| {
                rig.watch.spend(us(1));
                lived[*id] += cx.elapsed().as_millis();
            });
        }
    }
    assert_eq!(lived, [[10; 100], [30; 100], [40; 100]].concat());
}

#[test]
fn a_driven_set_runs_in_parallel_and_replays() {
    let play = |workers, recording| {
        let mut ticks = hemiola_tick::Ticks::<()>::new(hemiola_tick::Jobs::new(workers));
        let set = ticks.add_driven_set("ids", Settings::all_cores(us(200)), |_| None).unwrap();
        ticks[set].extend(0..100_000_u64);
        match recording {
            Some(recording) => ticks.replay(recording),
            None => ticks.record(),
        }
        for frame in 0..10 {
            ticks.begin_frame(FRAME);
            if frame % 4 != 2 {
                ticks.run_set_parallel(set, |id, cx| if *id % 7 == 0 { cx.remove(cx.handle()) } else { *id += frame });
            }
        }
        (ticks[set].iter().map(|(_, id)| *id).collect::<Vec<_>>(), ticks.take_recording(), ticks.replay_status())
    };
    let (ids, recording, _) = play(1, None);
    assert!(ids.len() < 100_000 && play(3, recording) == (ids, None, Replay::Finished));
}

#[test]
fn a_driven_set_has_no_place_among_the_stages() {
    let mut rig = Rig::new(0);
    rig.ticks.add_driven_set::<u8>("ids", Settings::batched(), |_| None).unwrap();
    let after = Settings::batched().with(|s| s.after = vec!["ids".into()]);
    assert!(rig.ticks.add_set::<Probe>("later", after).unwrap_err().to_string().contains("driven"));
    let on_worker = Settings::batched().with(|s| s.ticking = Place::Async);
    assert!(rig.ticks.add_driven_set::<u8>("more", on_worker, |_| None).unwrap_err().to_string().contains("driven"));
}

#[test]
fn a_removed_set_frees_its_name_and_its_handles_stay_refused() {
    let mut rig = Rig::new(1);
    let (first, _) = rig.add("first", Settings::batched(), 1);
    let (level, old) = rig.add("level", Settings::priority_async(Budget::Share(1.0)), 100);
    let (last, _) = rig.add("last", Settings::batched().with(|s| s.after = vec!["level".into()]), 1);
    rig.ticks.publish(level);
    rig.ticks.begin_frame(FRAME);
    assert_eq!(rig.ticks.remove_set(level), Err(Error::FrameUnderWay));
    rig.ticks.run(&mut rig.watch);
    assert_eq!(rig.ticks.remove_set(level), Err(Error::StillNeeded { set: "level".into(), dependent: "last".into() }));
    rig.ticks.configure(last, |s| s.after.clear()).unwrap();
    let remote = rig.ticks[level].remote();
    rig.ticks.remove_set(level).unwrap();
    rig.frames(1);
    assert_eq!(rig.ticks.stats().map(|stats| stats.name).collect::<Vec<_>>(), ["first", "last"]);

    assert!(remote.is_closed() && rig.ticks.explain(old[0]).reason == Reason::Absent);
    let readers = rig.ticks.add_driven_set("readers", Settings::batched(), |_| None).unwrap();
    let reader = rig.ticks[readers].insert(Some(old[0]));
    assert_ne!(rig.add("another level", Settings::batched(), 0).0, level);
    let (level, _) = rig.add("level", Settings::batched(), 100);
    rig.frames(1);
    rig.ticks.run_set(readers, |target, cx| *target = target.filter(|&target| cx.read(target).is_some()));
    assert_eq!(rig.ticks[readers].get(reader), Some(&None));
    assert!(old.iter().all(|&probe| rig.ticks[level].get(probe).is_none()));
    assert_eq!((rig.steps(first), rig.steps(level), rig.steps(last)), (vec![3], vec![1; 100], vec![3]));
}

#[test]
fn an_update_for_all_is_published_and_ranked_and_leaves_the_ticks_their_budget() {
    for parallel in [false, true] {
        let mut rig = Rig::new(usize::from(parallel));
        let (set, probes) = rig.add_field(Settings::priority_inline(ms(1)), 40_000, us(1));
        rig.ticks.publish(set);
        rig.ticks[set].sleep(probes[0]);
        rig.ticks.set_viewers(&[Viewer::at([3_000.0, 0.0, 0.0])]);
        for frame in 0..120 {
            // Half of them run to the viewer, who is too far off to tell them apart at first.
            let watch = rig.watch.clone();
            let update = move |probe: &mut Probe, dt: f32| {
                watch.spend(us(1));
                probe.x += if frame == 30 && !(500.0..2_000.0).contains(&probe.x) { dt * 290_000.0 } else { 0.0 };
            };
            rig.ticks.begin_frame(ms(10));
            if parallel {
                rig.ticks.update_all_parallel(set, update)
            } else {
                rig.ticks.update_all(set, update)
            }
            let (objects, views) = (&rig.ticks[set], rig.ticks.views(set));
            assert!(frame != 30 || objects.iter().all(|(handle, probe)| views.get(handle).unwrap().1 == probe.x));
            rig.ticks.run(&mut rig.watch);
            let stats = rig.ticks[set].stats();
            assert_eq!((stats.ticked, stats.update_time), (1_000, 39_999 * us(1)));
            let ticked = rig.ticks[set].iter().filter(|(handle, _)| rig.ticks[set].pending(*handle).unwrap().is_zero());
            assert!(frame != 44 || ticked.filter(|(_, probe)| probe.x > 2_000.0).count() > 950);
        }
        assert_eq!(rig.probe(probes[0]).x, 0.0);
        rig.ticks.set_paused(true);
        rig.ticks.begin_frame(FRAME);
        rig.ticks.update_all(set, |_, _| unreachable!());
    }
}
