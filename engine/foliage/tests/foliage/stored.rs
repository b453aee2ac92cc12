//! Files in every released format, which must always open. Add files here; never rewrite one.

use glam::Vec3;
use hemiola_foliage::*;

const PRESET: &[u8] = include_bytes!("stored/version-1.preset");
/// Of the preset above: 67% of its fibre harvested, its last tree felled, and one structure.
const GARDENS: &[u8] = include_bytes!("stored/version-1.gardens");

#[test]
fn a_version_1_preset_opens() {
    let preset = Preset::from_bytes("tortoise", PRESET).unwrap();
    let kinds: Vec<_> = preset.kinds().iter().map(|kind| (&kind.name[..], kind.count, kind.growth.grow_ms)).collect();
    assert_eq!(kinds, [("fiber", 17, 10_000), ("wood", 7, 20_000)]);
    let host = preset.host().unwrap();
    assert_eq!((&host.skeleton().joints()[1].name[..], &host.clips()[0].name[..]), ("chest", "Walk"));
    assert_eq!(preset.species()[0].parts[0].material.texture.as_ref().unwrap().width, 8);
    assert_eq!(preset.fingerprint(), 7_936_625_647_864_672_106);
}

#[test]
fn a_version_1_save_opens() {
    let mut gardens = [Garden::new(Preset::from_bytes("tortoise", PRESET).unwrap().into())];
    let Restored { time, rebuilt, .. } = restore_gardens(GARDENS, &mut gardens).unwrap();
    assert_eq!((time, rebuilt), (Time(4000), 0));
    assert_eq!([0, 1].map(|kind| gardens[0].stock(KindId(kind), time)), [4, 6]);
    assert_eq!(gardens[0].harvest_index(KindId(0)), 11);
    let structure = gardens[0].structures().next().unwrap();
    assert_eq!((structure.tag, structure.volume), (7, Volume::sphere(Vec3::Y * 5.0, 2.0)));
}

/// The same as the first version's, with plant 20 uprooted and plant 21 felled at 4 s.
#[test]
fn a_version_2_save_opens() {
    let mut gardens = [Garden::new(Preset::from_bytes("tortoise", PRESET).unwrap().into())];
    restore_gardens(GARDENS, &mut gardens).unwrap();
    gardens[0].uproot_plant(PlantId(20), Time(4000), &mut Vec::new()).unwrap();
    gardens[0].fell_plant(PlantId(21), Time(4000), &mut Vec::new()).unwrap();
    let mut restored = [Garden::new(gardens[0].preset().clone())];
    restore_gardens(include_bytes!("stored/version-2.gardens"), &mut restored).unwrap();
    for time in [4000, 14_000, 1 << 40].map(Time) {
        assert_eq!(foliage_hash(&restored, time), foliage_hash(&gardens, time));
    }
    assert_eq!([20, 21].map(|plant| restored[0].size(PlantId(plant), Time(1 << 40))), [0, FULL_SIZE]);
}
