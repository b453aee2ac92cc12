//! Staggered debris.

use glam::Vec3;
use hemiola_foliage::*;

use crate::fixtures::*;

fn harvest_all(gardens: &mut [Garden], host: u32, now: Time, queue: &mut DebrisQueue, removed: &mut Vec<Removed>) {
    gardens[host as usize].harvest(WOOD, Share::ALL, now, removed).unwrap();
    queue.push(gardens, HostId(host), removed);
}

fn anywhere(_: HostId, _: Vec3) -> Sight {
    Sight::default()
}

#[test]
fn each_plant_stays_drawn_until_the_frame_of_its_debris() {
    let (mut gardens, mut queue) = (vec![Garden::new(grove(5000, 0))], DebrisQueue::default());
    harvest_all(&mut gardens, 0, Time(0), &mut queue, &mut Vec::new());
    assert_eq!(gardens[0].stock(WOOD, Time(0)), 0, "the game does not wait");
    let hash = gardens[0].hash(Time(0));
    let mut fallen = vec![false; 5000];
    for _ in 0..20 {
        for spawn in queue.spawn(&mut gardens, anywhere) {
            assert!(!std::mem::replace(&mut fallen[spawn.id.0 as usize], true));
            assert_eq!(spawn.size, FULL_SIZE);
        }
        assert_eq!(queue.spawns().len(), 250);
        assert!(plant_ids(&gardens[0]).all(|id| (gardens[0].drawn_size(id, Time(0)) == 0) == fallen[id.0 as usize]));
    }
    let stats = queue.stats();
    assert_eq!(
        [stats.requested, stats.spawned, stats.pending, stats.skipped, stats.max_per_frame],
        [5000, 5000, 0, 0, 250]
    );
    assert_eq!(gardens[0].hash(Time(0)), hash);
}

#[test]
fn a_waiting_sapling_keeps_the_size_that_it_was_cut_at() {
    let (mut gardens, mut queue) = (vec![Garden::new(grove(400, 0))], DebrisQueue::default());
    gardens[0].harvest(WOOD, Share::ALL, Time(0), &mut Vec::new()).unwrap();
    let before = sizes(&gardens[0], Time(2500));
    harvest_all(&mut gardens, 0, Time(2500), &mut queue, &mut Vec::new());
    assert!(plant_ids(&gardens[0]).map(|id| gardens[0].drawn_size(id, Time(2600))).eq(before.iter().copied()));
    assert!(queue.spawn(&mut gardens, anywhere).iter().all(|spawn| spawn.size == before[spawn.id.0 as usize]));
}

#[test]
fn visible_plants_go_first_and_of_those_the_near() {
    let (mut gardens, mut queue) = (vec![Garden::new(grove(1600, 0)); 2], DebrisQueue::default());
    (0..2).for_each(|host| harvest_all(&mut gardens, host, Time(0), &mut queue, &mut Vec::new()));
    let sight = |host: HostId, place: Vec3| Sight { visible: host.0 == 1, distance: 99.0 * host.0 as f32 - place.x };
    let order: Vec<_> = (0..13).flat_map(|_| queue.spawn(&mut gardens, sight).to_vec()).collect();
    assert!(order[..1600].iter().all(|spawn| spawn.host == HostId(1)));
    assert!(order[..400].iter().all(|spawn| spawn.plant.transform.translation.x >= 30.0));
    assert_eq!(order.len(), 3200);
}

#[test]
fn whatever_gets_no_debris_is_counted_and_not_left_drawn() {
    let (mut gardens, mut queue) = (vec![Garden::new(grove(600, 0)); 2], DebrisQueue::default());
    queue.settings.max_backlog = 1000;
    harvest_all(&mut gardens, 0, Time(0), &mut queue, &mut Vec::new());
    harvest_all(&mut gardens, 0, Time(60_000), &mut queue, &mut Vec::new());
    assert_eq!((queue.stats().pending, queue.stats().skipped), (600, 600), "they were waiting already");
    harvest_all(&mut gardens, 1, Time(60_000), &mut queue, &mut Vec::new());
    assert_eq!((queue.stats().pending, queue.stats().skipped), (1000, 800), "the backlog is full");

    gardens[0] = Garden::new(grove(10, 0));
    queue.settings.plants_per_frame = u32::MAX;
    assert_eq!(queue.spawn(&mut gardens, anywhere).len(), 400);
    assert_eq!((queue.stats().requested, queue.stats().pending, queue.stats().skipped), (1800, 0, 1400));
    assert!(plant_ids(&gardens[1]).all(|id| gardens[1].drawn_size(id, Time(60_000)) == 0));
}

#[test]
fn harvests_and_debris_allocate_only_each_gardens_mask_and_that_once() {
    let (mut gardens, mut queue) = (vec![Garden::new(grove(2000, 0)); 8], DebrisQueue::default());
    let mut removed = Vec::with_capacity(2000);
    let meter = hemiola_trace::AllocationMeter::new();
    let scope = meter.enter();
    for frame in 0..200 {
        if frame % 5 == 0 {
            harvest_all(&mut gardens, frame / 5 % 8, Time(u64::from(frame) * 1000), &mut queue, &mut removed);
        }
        queue.spawn(&mut gardens, anywhere);
    }
    drop(scope);
    assert_eq!((meter.allocations(), queue.stats().spawned), (2 * 8, 50_000));
}
