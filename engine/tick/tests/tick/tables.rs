//! The scheduler without the manager.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use hemiola_tick::{Allowance, Budget, Budgets, FrameBudget, Jobs, PriorityInput, Settings, Table, Viewer};

use crate::rig::{FRAME, Watch, ms, us};

fn budgets(watch: &Watch) -> Budgets {
    let watch = watch.clone();
    let mut budgets = Budgets::with_stopwatch(Jobs::new(0), move || watch.now());
    budgets.set_frame_budget(FrameBudget::Time(ms(1))).unwrap();
    budgets.set_viewers(&[Viewer::at([0.0; 3])]);
    budgets
}

/// Each object adds up the time that it is given.
fn table(budgets: &Budgets, name: &str, x: f32, count: usize) -> Table<Duration> {
    let mut table = Table::new(name, Settings::budgeted(), budgets).unwrap();
    (0..count).for_each(|_| _ = table.insert(Duration::ZERO, Some(PriorityInput::at([x, 0.0, 0.0]))));
    table
}

#[test]
fn tables_that_advance_only_at_their_turns_are_ranked_together_and_get_no_time_for_frames_that_they_miss() {
    let watch = Watch::default();
    let mut budgets = budgets(&watch);
    let [mut far, mut near] = [("far", 2_000.0), ("near", 0.0)].map(|(name, x)| table(&budgets, name, x, 900));
    for frame in 0..100 {
        budgets.begin_frame();
        budgets.rank([far.schedule_mut(), near.schedule_mut()]);
        for table in [&mut far, &mut near].into_iter().skip(usize::from((20..60).contains(&frame))) {
            table.advance(FRAME);
            std::thread::scope(|scope| {
                _ = scope.spawn(|| table.turn(|lived, step| (*lived += step.elapsed(), watch.spend(us(1))).1))
            });
        }
        // Nothing is known of a table at its first turns, or when it comes back.
        assert!(frame < 5 || frame == 60 || near.stats().ticked == 900 && budgets.spent() <= ms(1), "frame {frame}");
    }
    assert!(far.iter().all(|(key, &lived)| lived + far.pending(key).unwrap() == 60 * FRAME));
}

#[test]
fn the_turns_of_one_frame_share_its_budget() {
    for (settings, count, ticked) in [Settings::budgeted(), Settings::priority_async(ms(1))]
        .into_iter()
        .flat_map(|s| [(s.clone(), 300, 900), (s, 5_000, 1_000)])
    {
        let watch = Watch::default();
        let mut budgets = budgets(&watch);
        let mut table = table(&budgets, "steps", 0.0, count);
        table.configure(|s| *s = settings).unwrap();
        for frame in 0..20 {
            budgets.begin_frame();
            budgets.rank([table.schedule_mut()]);
            for _ in 0..3 {
                table.advance(ms(5));
                table.turn(|_, _| watch.spend(us(1)));
                table.turn(|_, _| panic!("no time has passed"));
            }
            assert!(frame < 3 || table.stats().ticked == ticked, "{:?}", table.stats());
        }
    }
}

#[test]
fn a_turn_can_take_an_allowance_from_elsewhere_and_an_object_can_put_itself_to_sleep() {
    let mut budgets = Budgets::new(Jobs::new(0));
    let mut table = Table::new("scripts", Settings::batched(), &budgets).unwrap();
    let keys: Vec<_> = (0..10).map(|_| table.insert(0, None)).collect();
    for (count, asleep) in [(4, 4), (100, 10)] {
        let allowance = Allowance::new(Budget::Count(count));
        budgets.begin_frame();
        table.advance(FRAME);
        table.turn_within(&allowance, |ticks, step| (*ticks += 1, step.sleep_for(ms(900))).1);
        assert_eq!((table.stats().asleep, allowance.is_spent()), (asleep, count == 4));
    }
    assert!(keys.iter().all(|&key| table.get(key) == Some(&1)));
}

#[test]
fn a_fed_position_is_explained_while_rows_move() {
    let (watch, mut random) = (Watch::default(), fastrand::Rng::with_seed(1));
    let budgets = budgets(&watch);
    let mut table = Table::new("ids", Settings::budgeted(), &budgets).unwrap();
    for _ in 0..300 {
        let x = random.u8(..) as f32;
        let some = table.iter().nth(random.usize(..2 * table.len().max(1))).map(|(key, _)| key);
        match (some, random.u8(..4)) {
            (Some(key), 0) => _ = table.remove(key),
            (Some(key), 1) => _ = table.sleep(key) && random.bool() && table.wake(key),
            (Some(key), _) => {
                (*table.get_mut(key).unwrap(), _) = (x, table.feed(key, PriorityInput::at([x, 0.0, 0.0])))
            }
            (None, _) => _ = table.insert(x, Some(PriorityInput::at([x, 0.0, 0.0]))),
        }
        assert!(
            table
                .iter()
                .all(|(key, x)| (table.explain(key).weight.unwrap() * (1.0 + x * x / 400.0) - 1.0).abs() < 1e-4)
        );
    }
}

#[test]
fn batches_hold_the_budget_and_find_the_costly_objects_among_the_cheap() {
    let watch = Watch::default();
    let mut budgets = budgets(&watch);
    let mut table = Table::new("ids", Settings::budgeted(), &budgets).unwrap();
    let keys: Vec<_> = (0..8_000).map(|id| table.insert(id, Some(PriorityInput::at([0.0; 3])))).collect();
    for frame in 0..60 {
        let is_costly = |id: usize| frame >= 20 && id.is_multiple_of(500);
        let calls = AtomicUsize::new(0);
        budgets.begin_frame();
        table.advance(FRAME);
        budgets.rank([table.schedule_mut()]);
        table.turn_batches(
            64,
            |_| (),
            |batch| {
                calls.fetch_add(1, Relaxed);
                batch.for_each(|id, _| watch.spend(if is_costly(*id) { us(20) } else { us(1) / 5 }));
            },
        );
        let stats = table.stats();
        assert!(stats.spent <= ms(1) + us(20), "frame {frame}: {stats:?}");
        assert!(frame < 50 || stats.ticked > 3_000 && stats.ticked > 4 * calls.into_inner(), "{stats:?}");
    }
    for (id, key) in keys.into_iter().enumerate() {
        assert_eq!(table.explain(key).cost.unwrap() > us(1), id % 500 == 0, "{id}");
    }
}
