//! Saves that are restored on edited content.

use std::sync::Arc;

use glam::{IVec2, Quat, Vec2, Vec3, Vec3Swizzles, ivec2, vec2};
use hemiola_foliage::*;

use crate::fixtures::*;
use crate::sync::Pair;

const NOW: Time = Time(100_000);
const KINDS: [&str; 2] = ["wood", "fiber"];

/// Creatures, and then a ground.
#[derive(Clone, Debug)]
struct Content {
    hosts: u32,
    /// Corners of the ground, in metres.
    min: IVec2,
    max: IVec2,
    tile: u8,
    base: f32,
    tilt: f32,
    /// For each kind, which of an endless row of plants the presets have.
    plants: [std::ops::Range<u64>; 2],
    nudge: f32,
    swapped: bool,
}

impl Default for Content {
    fn default() -> Self {
        let (min, max, plants) = (ivec2(-32, -16), ivec2(32, 32), [0..30, 0..50]);
        Self { hosts: 2, min, max, tile: 16, base: 0.0, tilt: 0.05, plants, nudge: 0.0, swapped: false }
    }
}

impl Content {
    fn preset(&self, seed: u64, side: f32) -> Arc<Preset> {
        let mut layout = Preset::builder("patch");
        let species = layout.species(sapling());
        for kind in if self.swapped { [1, 0] } else { [0, 1] } {
            if !self.plants[kind].is_empty() {
                let id = layout.kind(KINDS[kind], 1.0, 3600.0);
                for plant in self.plants[kind].clone() {
                    let mut random = fastrand::Rng::with_seed(seed << 20 | (kind as u64) << 16 | plant);
                    let at = vec2(random.f32(), random.f32()) * (side - 0.1) + self.nudge;
                    layout.plant(species, id, Transform::at(at.extend(0.0).xzy()));
                }
            }
        }
        layout.build().unwrap().into()
    }

    fn build(&self) -> (Arc<Ground>, Vec<Garden>) {
        let size = ((self.max - self.min) / 4 + 1).as_uvec2();
        let height = |i: u32| self.base + self.tilt * (self.min.x as f32 + 4.0 * (i % size.x) as f32);
        let heights: Vec<f32> = (0..size.x * size.y).map(height).collect();
        let mut thin = Cover::default();
        thin.density = vec![0.7; heights.len()];
        let mut ground = Ground::builder(self.min.as_vec2(), 4.0, size.into(), &heights);
        ground.tiles(self.tile.into(), [1, 2].map(|seed| self.preset(seed, self.tile.into())));
        ground.cover("wood", thin).first_tile(HostId(self.hosts));
        let ground = ground.build().unwrap();
        let mut gardens = vec![Garden::new(self.preset(3, 16.0)); self.hosts as usize];
        gardens.extend(ground.gardens());
        (ground, gardens)
    }

    fn edit(&mut self, random: &mut fastrand::Rng) {
        let step = [-16, 16, -32, 32, 4][random.usize(..5)];
        match random.u8(..10) {
            0 => self.hosts = random.u32(..5),
            1 => self.min.x = (self.min.x - step).min(-8),
            2 => self.min.y = (self.min.y - step).min(-8),
            3 => self.max = (self.max + step).max(IVec2::splat(8)),
            4 => self.tile = [8, 12, 32][random.usize(..3)],
            5 => (self.base, self.tilt) = (random.f32() * 40.0 - 20.0, random.f32() * 0.2),
            6 => self.plants[0] = random.u64(..3)..random.u64(28..34),
            7 => self.nudge = 0.002,
            8 => self.swapped = true,
            _ => self.plants[1] = 0..0,
        }
    }
}

/// A plant, by its place.
#[derive(Clone, Debug, PartialEq)]
struct Seen {
    /// `None` on the ground.
    host: Option<usize>,
    kind: String,
    root: Vec3,
    size: u16,
}

impl Seen {
    fn is_near(&self, other: &Self, metres: f32) -> bool {
        (self.host, &self.kind) == (other.host, &other.kind) && self.root.xz().distance(other.root.xz()) <= metres
    }
}

fn see(gardens: &[Garden], index: usize, id: PlantId, now: Time) -> Option<Seen> {
    let (garden, plant) = (&gardens[index], gardens[index].plant(id)?);
    let (host, kind) = (garden.ground().is_none().then_some(index), &garden.preset().kinds()[plant.kind.0 as usize]);
    Some(Seen { host, kind: kind.name.clone(), root: plant.transform.translation, size: garden.size(id, now) })
}

fn survey(gardens: &[Garden], now: Time) -> Vec<Seen> {
    let all = gardens.iter().enumerate().flat_map(|(index, garden)| plant_ids(garden).map(move |id| (index, id)));
    all.filter_map(|(index, id)| see(gardens, index, id, now)).collect()
}

/// Each structure's tag, host and volume, by tag.
fn structures(ground: &Ground, gardens: &[Garden]) -> Vec<(u32, Option<usize>, Volume)> {
    let mut all = Vec::new();
    for (index, garden) in gardens.iter().enumerate() {
        match garden.ground() {
            None => all.extend(garden.structures().map(|it| (it.tag, Some(index), it.volume))),
            Some(_) => all.extend(ground.structures(gardens, HostId(index as u32)).map(|it| (it.tag, None, it.volume))),
        }
    }
    all.sort_by_key(|structure| structure.0);
    all
}

fn hut(ground: &Ground, at: Vec2) -> Volume {
    Volume::cuboid(at.extend(ground.height(at)).xzy(), Vec3::new(3.0, 2.0, 2.0), Quat::from_rotation_y(0.5))
}

fn build(ground: &Ground, gardens: &mut [Garden], at: Vec2, tag: u32) -> (HostId, StructureId) {
    let (tile, id, _) = ground.build(gardens, hut(ground, at), tag, NOW, &mut Vec::new(), |_, _, _| {}).unwrap();
    (tile, id)
}

fn moved(gardens: &[Garden], to: &Content) -> (Arc<Ground>, Vec<Garden>, Restored) {
    let (ground, mut next) = to.build();
    let report = restore_gardens(&save_gardens(gardens, NOW), &mut next).unwrap();
    (ground, next, report)
}

/// What a player did, by place.
#[derive(Default)]
struct Deeds {
    uprooted: Vec<Seen>,
    mown: Vec<Vec2>,
    /// The host or else the tile's corner, and the kind that was taken whole.
    harvests: Vec<(Option<usize>, Vec2, &'static str)>,
}

fn act(content: &Content, ground: &Ground, gardens: &mut [Garden], random: &mut fastrand::Rng) -> Deeds {
    let (mut deeds, removed) = (Deeds::default(), &mut Vec::new());
    for _ in 0..3 {
        let (index, kind) = (random.usize(..gardens.len()), random.usize(..2));
        gardens[index].harvest(KindId(kind as u8), Share::ALL, NOW, removed).unwrap();
        let tile = index as i32 - content.hosts as i32;
        let corner = content.min + ivec2(tile % 4, tile / 4) * 16;
        deeds.harvests.push(((tile < 0).then_some(index), corner.as_vec2(), KINDS[kind]));
    }
    for tag in 0..20 {
        let (index, plant) = (random.usize(..gardens.len()), PlantId(random.u32(..80)));
        let at = content.min.as_vec2() + vec2(random.f32(), random.f32()) * (content.max - content.min - 1).as_vec2();
        match random.u8(..8) {
            0 | 1 => _ = build(ground, gardens, at, tag),
            2 => {
                _ = gardens[index % 2].build(Volume::sphere(Vec3::new(8.0, 0.0, 8.0), 2.0), tag, NOW, removed).unwrap()
            }
            3 => {
                let taken = ground.fell_volume(gardens, hut(ground, at), NOW, removed, |_, _, _| {}).unwrap();
                deeds.mown.extend((taken.total() > 0).then_some(at));
            }
            _ => {
                let Some(seen) = see(gardens, index, plant, NOW) else { continue };
                gardens[index].uproot_plant(plant, NOW, removed).unwrap();
                deeds.uprooted.retain(|old| old.root != seen.root || old.host != seen.host);
                deeds.uprooted.push(seen);
            }
        }
    }
    deeds
}

#[test]
fn whatever_is_edited_all_stays_at_its_place_or_is_named_and_comes_back() {
    let (mut followed, mut named) = (0, 0);
    for seed in 0..300 {
        let (mut random, before) = (fastrand::Rng::with_seed(seed), Content::default());
        let (old_ground, mut old) = before.build();
        let deeds = act(&before, &old_ground, &mut old, &mut random);
        let mut after = before.clone();
        (0..random.u8(1..4)).for_each(|_| after.edit(&mut random));
        let (ground, gardens, report) = moved(&old, &after);
        let (plants, standing) = (survey(&gardens, NOW), structures(&ground, &gardens));
        let case = format!("seed {seed}: {after:?}");

        let mut expected = 0;
        for (tag, host, volume) in structures(&old_ground, &old) {
            let at = volume.center().xz();
            if host.map_or(ground.tile_at(at).is_some(), |host| host < after.hosts as usize) {
                let &(_, now_on, now_in) = standing.iter().find(|it| it.0 == tag).expect(&case);
                let wanted = if host.is_some() { volume.center() } else { hut(&ground, at).center() };
                assert!(now_on == host && now_in.center().distance(wanted) < 0.003, "{case}");
                expected += 1;
            } else {
                let unplaced = Unplaced::Structure { host: host.map(|host| host as u32), tag, volume };
                assert!(report.unplaced.contains(&unplaced), "{case}");
            }
        }
        assert_eq!(standing.len(), expected, "{case}");

        for plant in &plants {
            let covered = standing.iter().any(|(_, host, volume)| *host == plant.host && volume.contains(plant.root));
            let mown = |margin: f32| {
                let holds = |&at: &Vec2| {
                    let patch = hut(&ground, at);
                    Volume::cuboid(patch.center(), patch.half_size() + margin, patch.rotation()).contains(plant.root)
                };
                plant.host.is_none() && deeds.mown.iter().any(holds)
            };
            let harvested = deeds.harvests.iter().any(|&(host, corner, kind)| {
                let within = (plant.root.xz() - corner).to_array().iter().all(|along| (0.0..16.0).contains(along));
                (host, kind) == (plant.host, &plant.kind[..]) && (host.is_some() || within)
            });
            let uprooted = deeds.uprooted.iter().any(|gone| gone.is_near(plant, 0.051));
            assert!(plant.size == 0 || !covered, "{case}: {plant:?}");
            assert!(plant.size == FULL_SIZE || covered || harvested || uprooted || mown(0.01), "{case}: {plant:?}");
            // Only some wood grows, so its harvest may have ended short of the last number.
            assert!(!harvested || plant.size < FULL_SIZE || plant.kind == "wood", "{case}: {plant:?}");
        }

        // Long after, only what was uprooted or built over is missing.
        let (later, mut lost) = (survey(&gardens, Time(1 << 40)), 0);
        for gone in &deeds.uprooted {
            let mut there = later.iter().filter(|plant| plant.is_near(gone, 0.049)).peekable();
            lost += usize::from(there.peek().is_none());
            assert!(there.peek().is_none() || there.any(|plant| plant.size == 0), "{case}: {gone:?}");
        }
        let felled = |it: &Unplaced| if let Unplaced::Fellings { count, .. } = it { *count } else { 0 };
        let unplaced: usize = report.unplaced.iter().map(felled).sum();
        assert!(unplaced <= lost, "{case}");
        (followed, named) = (followed + deeds.uprooted.len() - lost, named + unplaced);

        let (back_ground, back, _) = moved(&gardens, &before);
        assert_eq!(structures(&back_ground, &back), structures(&old_ground, &old), "{case}");
        assert!(survey(&back, Time(1 << 40)) == survey(&old, Time(1 << 40)), "{case}");
    }
    assert!(followed > 1000 && named > 300, "{followed} fellings followed, and {named} were named");
}

#[test]
fn a_ground_that_grows_by_whole_tiles_keeps_every_plant_in_place_for_the_server_and_its_clients() {
    let before = Content::default();
    let (ground, mut old) = before.build();
    act(&before, &ground, &mut old, &mut fastrand::Rng::with_seed(1));
    let (_, id) = build(&ground, &mut old, vec2(-31.0, 3.0), 99);
    let after = Content { min: before.min - ivec2(16, 32), max: before.max + 16, hosts: 3, ..before.clone() };
    let (wider, mut gardens, report) = moved(&old, &after);
    assert_eq!((report.rebuilt, report.unplaced), (0, vec![]));
    let plants = survey(&gardens, Time(NOW.0 + 20_000));
    assert!(survey(&old, Time(NOW.0 + 20_000)).iter().all(|plant| plants.contains(plant)));

    let (their_ground, mut theirs) = after.build();
    let lane = [Footprint::path([vec2(-40.0, -40.0), vec2(40.0, 40.0)], 6.0)];
    their_ground.keep_out(&mut theirs, &lane);
    wider.keep_out(&mut gardens, &lane);
    let mut pair = Pair::new(gardens.clone(), theirs, NOW);
    pair.run(3).unwrap();
    assert!(pair.client.resyncs() == 0 && survey(&pair.on_client, NOW) == survey(&gardens, NOW));

    let parts = |gardens: &[Garden]| gardens.iter().flat_map(Garden::structures).filter(|it| it.tag == 99).count();
    assert_eq!((parts(&old), parts(&gardens)), (2, 4), "it now overhangs new tiles");
    assert_eq!(wider.remove(&mut gardens, wider.tile_at(vec2(-31.0, 3.0)).unwrap(), id, NOW).unwrap().tag, 99);
    assert_eq!(parts(&gardens), 0);
}

#[test]
fn a_harvest_keeps_its_share_of_its_square_under_tiles_of_another_size() {
    let before = Content { plants: [0..1, 0..2000], ..Content::default() };
    let (ground, mut old) = before.build();
    let tile = ground.tile_at(vec2(1.0, 1.0)).unwrap();
    old[tile.0 as usize].harvest(FIBER, Share::Percent(60), NOW, &mut Vec::new()).unwrap();
    for tile in [8, 12, 32] {
        let (_, gardens, report) = moved(&old, &Content { tile, ..before.clone() });
        let inside = |plant: &Seen| plant.root.xz().min_element() >= 0.0 && plant.root.xz().max_element() < 16.0;
        let fiber = survey(&gardens, NOW).into_iter().filter(|plant| plant.host.is_none() && plant.kind == "fiber");
        let (within, beyond): (Vec<_>, Vec<_>) = fiber.partition(inside);
        let share = within.iter().filter(|plant| plant.size == 0).count() as f32 / within.len() as f32;
        assert!((share - 0.6).abs() < 0.02 && report.unplaced.is_empty(), "{share} under tiles of {tile} m");
        assert!(beyond.iter().all(|plant| plant.size == FULL_SIZE));
    }
}

#[test]
fn uprooted_plants_stay_away_when_a_plant_is_added_or_moved_and_a_deleted_one_takes_no_neighbour() {
    let before = Content { hosts: 1, ..Content::default() };
    let mut old = before.build().1;
    let gone: Vec<_> = (0..20).map(|plant| see(&old, 0, PlantId(plant), NOW).unwrap()).collect();
    (0..20).for_each(|plant| _ = old[0].uproot_plant(PlantId(plant), NOW, &mut Vec::new()).unwrap());
    for after in [Content { plants: [0..31, 0..50], ..before.clone() }, Content { nudge: 0.002, ..before.clone() }] {
        let (_, gardens, report) = moved(&old, &after);
        let missing: Vec<_> = survey(&gardens, NOW).into_iter().filter(|plant| plant.size == 0).collect();
        assert_eq!((missing.len(), report.unplaced), (20, vec![]));
        assert!(missing.iter().all(|plant| gone.iter().any(|gone| gone.is_near(plant, 0.004))));
    }
    let (_, gardens, report) = moved(&old, &Content { plants: [100..130, 0..50], ..before });
    assert_eq!(report.unplaced.iter().map(Unplaced::to_string).collect::<Vec<_>>(), ["20 felled plants of \"wood\""]);
    assert_eq!(gardens[0].stock(WOOD, NOW), 30);
}

#[test]
fn structures_that_a_larger_tile_has_no_room_for_are_named_and_kept() {
    let before = Content { tile: 8, ..Content::default() };
    let (ground, mut old) = before.build();
    for tag in 0..40 {
        build(&ground, &mut old, vec2(if tag % 2 == 0 { 5.0 } else { 21.0 }, 5.0), tag);
    }
    let (larger, gardens, report) = moved(&old, &Content { tile: 32, ..before.clone() });
    assert_eq!((structures(&larger, &gardens).len(), report.unplaced.len()), (MAX_STRUCTURES, 8));
    let (back_ground, back, report) = moved(&gardens, &before);
    assert_eq!((structures(&back_ground, &back), report.unplaced), (structures(&ground, &old), vec![]));
}

/// On the default content: a hut at (15, 3), all the fibre of the tile at (0, 16), and plant 40 of garden 5 uprooted.
#[test]
fn saves_of_a_ground_open_in_each_version_and_follow_a_wider_one() {
    let before = Content::default();
    let (ground, mut played) = before.build();
    build(&ground, &mut played, vec2(15.0, 3.0), 7);
    played[12].harvest(FIBER, Share::ALL, NOW, &mut Vec::new()).unwrap();
    played[5].uproot_plant(PlantId(40), NOW, &mut Vec::new()).unwrap();
    let wider = Content { max: before.max + ivec2(16, 0), hosts: 1, ..before.clone() };
    let [second, third] =
        [2, 3].map(|it| std::fs::read(format!("tests/foliage/stored/ground-version-{it}.gardens")).unwrap());
    for bytes in [&second, &third] {
        let mut gardens = before.build().1;
        assert_eq!(restore_gardens(bytes, &mut gardens).unwrap().unplaced, []);
        assert!(survey(&gardens, NOW) == survey(&played, NOW));
        assert!(survey(&moved(&gardens, &wider).1, NOW) == survey(&moved(&played, &wider).1, NOW));
    }

    // The second version does not say where a tile was, so only the hut can go straight onto other ground.
    let (ground, mut gardens) = wider.build();
    let unplaced = restore_gardens(&second, &mut gardens).unwrap().unplaced;
    let unplaced: Vec<_> = unplaced.iter().map(Unplaced::to_string).collect();
    assert_eq!(unplaced, ["1 harvest of \"fiber\"", "1 felled plant of \"fiber\""]);
    assert_eq!(structures(&ground, &gardens), [(7, None, hut(&ground, vec2(15.0, 3.0)))]);
    assert!(survey(&moved(&gardens, &before).1, NOW) == survey(&played, NOW));
}

#[test]
fn a_fuzzed_save_of_a_ground_is_refused_or_usable() {
    let (mut random, content, mut opened) = (fastrand::Rng::with_seed(9), Content::default(), 0);
    let (ground, mut played) = content.build();
    act(&content, &ground, &mut played, &mut random);
    let second = include_bytes!("stored/ground-version-2.gardens").to_vec();
    let other = Content { tile: 12, min: content.min - 16, ..content.clone() };
    for (bytes, fresh) in [save_gardens(&played, NOW), second].iter().flat_map(|it| [(it, &content), (it, &other)]) {
        let fresh = fresh.build().1;
        for _ in 0..1000 {
            let (damaged, mut gardens) = (reseal(bytes, &mutate(&bytes[28..], &mut random)), fresh.clone());
            if let Ok(report) = restore_gardens(&damaged, &mut gardens) {
                opened += 1;
                foliage_hash(&gardens, report.time);
                restore_gardens(&save_gardens(&gardens, report.time), &mut gardens).unwrap();
            }
        }
    }
    assert!((100..3900).contains(&opened), "{opened} opened");
}
