//! Gardens against a model that keeps a sprouting time for every plant, which no sequence of changes may tell apart.

use glam::Vec3;
use hemiola_foliage::*;
use proptest::prelude::*;

use crate::fixtures::*;

#[derive(Clone, Debug)]
enum Action {
    Wait(u64),
    Harvest(KindId, u8),
    Build(Volume),
    Remove(usize),
    FellVolume(Volume),
    FellPlant(PlantId),
    Uproot(PlantId),
}

fn action() -> impl Strategy<Value = Action> {
    let volume = || (0.0..40_f32, 0.0..12_f32).prop_map(|(x, radius)| Volume::sphere(Vec3::new(x, 0.0, 1.0), radius));
    prop_oneof![
        3 => (0..2500_u64).prop_map(Action::Wait),
        3 => (0..2_u8, 0..=100_u8).prop_map(|(kind, percent)| Action::Harvest(KindId(kind), percent)),
        1 => volume().prop_map(Action::Build),
        1 => (0..3_usize).prop_map(Action::Remove),
        1 => volume().prop_map(Action::FellVolume),
        1 => (0..200_u32).prop_map(|plant| Action::FellPlant(PlantId(plant))),
        1 => (0..200_u32).prop_map(|plant| Action::Uproot(PlantId(plant))),
    ]
}

/// Nothing here is ever forgotten or superseded: a plant sprouts at the latest time that any change gave it.
#[derive(Clone, Default)]
struct ModelPlant {
    sprouts: Option<u64>,
    roofs: u32,
}

impl ModelPlant {
    fn size(&self, growth: &Growth, now: Time) -> u16 {
        let grown = self.sprouts.map_or(FULL_SIZE, |time| growth.size_at_age(now.0.saturating_sub(time) as u32));
        if self.roofs > 0 { 0 } else { grown }
    }

    fn delay(&mut self, time: u64) {
        self.sprouts = self.sprouts.max(Some(time));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        failure_persistence: None,
        rng_seed: proptest::test_runner::RngSeed::Fixed(4),
        ..ProptestConfig::with_cases(400)
    })]

    #[test]
    fn no_sequence_of_changes_creates_or_loses_resources(actions in prop::collection::vec(action(), 1..60)) {
        let preset = grove(120, 80);
        let (plants, growth) = (preset.plants(), preset.kinds()[0].growth);
        let inside = |volume: Volume| (0..200).filter(move |&p| volume.contains(plants[p].transform.translation));
        let (mut garden, mut model, mut now) = (Garden::new(preset.clone()), vec![ModelPlant::default(); 200], Time(0));
        for action in actions {
            let (before, stock) = (sizes(&garden, now), [WOOD, FIBER].map(|kind| garden.stock(kind, now)));
            let (mut removed, mut gained) = (Vec::new(), [0; 2]);
            let amounts = |taken: Yield| [taken.of(WOOD), taken.of(FIBER)];
            match action {
                Action::Wait(ms) => now.0 += ms,
                Action::Harvest(kind, percent) => {
                    let amount = garden.harvest(kind, Share::Percent(percent), now, &mut removed).unwrap();
                    prop_assert_eq!(amount, stock[kind.0 as usize] * u32::from(percent) / 100);
                    gained[kind.0 as usize] = amount;
                    let range = preset.kinds()[kind.0 as usize].plants();
                    let last = range.clone().filter(|&p| before[p] == FULL_SIZE).take(amount as usize).last();
                    let end = last.map_or(range.start, |last| last + 1);
                    (range.start..end).for_each(|p| model[p].delay(now.0 + 10 * (end - p) as u64));
                }
                Action::Build(volume) => {
                    gained = amounts(garden.build(volume, 0, now, &mut removed).unwrap().1);
                    inside(volume).for_each(|p| model[p].roofs += 1);
                }
                Action::Remove(nth) => {
                    let Some(structure) = garden.structures().nth(nth) else { continue };
                    garden.remove(structure.id, now).unwrap();
                    inside(structure.volume).for_each(|p| model[p].roofs -= 1);
                    inside(structure.volume).for_each(|p| model[p].delay(now.0));
                }
                Action::FellVolume(volume) => {
                    gained = amounts(garden.fell_volume(volume, now, &mut removed).unwrap());
                    inside(volume).filter(|_| !removed.is_empty()).for_each(|p| model[p].delay(now.0));
                }
                Action::Uproot(plant) => {
                    gained = amounts(garden.uproot_plant(plant, now, &mut removed).unwrap());
                    model[plant.0 as usize].delay(u64::MAX);
                }
                Action::FellPlant(plant) => {
                    gained = amounts(garden.fell_plant(plant, now, &mut removed).unwrap());
                    removed.iter().for_each(|_| model[plant.0 as usize].delay(now.0));
                }
            }

            let after = sizes(&garden, now);
            prop_assert!(model.iter().map(|plant| plant.size(&growth, now)).eq(after.iter().copied()));
            for (kind, found) in [WOOD, FIBER].into_iter().zip(preset.kinds()) {
                let ripe = after[found.plants()].iter().filter(|&&size| size == FULL_SIZE).count() as u32;
                prop_assert_eq!(garden.stock(kind, now), ripe);
                if !matches!(action, Action::Wait(_)) {
                    prop_assert_eq!(ripe + gained[kind.0 as usize], stock[kind.0 as usize]);
                }
            }
            if matches!(action, Action::Wait(_)) {
                prop_assert!(before.iter().zip(&after).all(|(before, after)| before <= after));
            } else {
                let changed = (0..200).filter(|&p| before[p] != after[p]).map(|p| (p as u32, before[p], after[p]));
                prop_assert!(changed.eq(removed.iter().map(|plant| (plant.plant.0, plant.size, 0))));
            }
        }
    }
}
