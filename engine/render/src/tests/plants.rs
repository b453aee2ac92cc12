//! How plants look: skeletons, wind, mirrors, textures, clearings and debris.

use crate::{Frame, PosedHost, View};
use glam::{Mat4, Quat, Vec3};
use hemiola_foliage::{DebrisQueue, Garden, HostId, PlantId, Preset, Share, Sight, Time, Transform, Volume};

use super::content::{GREEN, RED, WOOD, bent, bush, garden_of, hinged_host, meadow, tree};
use super::rig::{Rig, Studio, at_rest, camera, gpu, is_green, is_red, view};

fn calm(mut view: View) -> View {
    view.atmosphere.wind = Vec3::ZERO;
    view
}

/// Takes all the wood and turns it into debris that lands at `ground`.
pub fn fell(rig: &mut Rig, garden: &mut Garden, ground: f32, time: f32) {
    let (mut removed, mut queue) = (Vec::new(), DebrisQueue::default());
    queue.settings.plants_per_frame = u32::MAX;
    garden.harvest(WOOD, Share::Percent(100), Time(0), &mut removed).unwrap();
    queue.push(std::slice::from_mut(garden), HostId(0), &mut removed);
    for spawn in queue.spawn(std::slice::from_mut(garden), |_, _| Sight { visible: true, distance: 1.0 }) {
        rig.gardens.spawn_debris(&at_rest(garden), spawn, ground, time);
    }
}

#[test]
fn a_structure_clears_its_volume_without_a_new_preset_and_a_late_joiner_sees_the_same_hole() {
    let Some((mut rig, mut late)) = gpu().map(|gpu| (Rig::new(gpu.clone()), Rig::new(gpu))) else { return };
    let mut garden = Garden::new(meadow(40, 30.0));
    let view = view(camera([0.0, 32.0, 10.0], [0.0; 3]), 0.0);
    let before = rig.draw(&view, &[at_rest(&garden)], Time(0));
    let first_upload = rig.gardens.stats().upload_bytes;

    let (centre, radius) = (Vec3::new(4.0, 0.0, -3.0), 5.0);
    garden.build(Volume::sphere(centre, radius), 0, Time(0), &mut Vec::new()).unwrap();
    let after = rig.draw(&view, &[at_rest(&garden)], Time(100_000));
    assert!(rig.gardens.stats().upload_bytes < first_upload / 20);
    let plants = (0..).map(PlantId).zip(garden.preset().plants());
    let outside = plants.filter(|(_, plant)| plant.transform.translation.distance(centre) > radius);
    let drawn = rig.gardens.read_drawn().unwrap();
    assert!(drawn.iter().map(|drawn| drawn.plant).eq(outside.map(|(id, _)| id)));
    assert!(before.covered() > after.covered() + 300);
    assert_eq!(late.draw(&view, &[at_rest(&garden.clone())], Time(100_000)).differences(&after), 0);
}

#[test]
fn plants_stay_on_the_skin_of_an_animated_host() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    let mut layout = Preset::builder("rider");
    layout.host(hinged_host(8.0));
    let (species, wood) = (layout.species(bush(RED, 8)), layout.kind("wood", 1.0, 1.0));
    // One on each joint, and one that follows both.
    for x in [-3.0, 1.0, 3.5] {
        layout.plant(species, wood, Transform::at(Vec3::new(x, 0.0, 2.0)));
    }
    let garden = Garden::new(layout.build().unwrap().into());
    let transform = Mat4::from_rotation_translation(Quat::from_rotation_y(0.2), Vec3::new(300.0, 0.0, 0.0));
    for angle in [0.0, 0.5, 1.0, -0.3] {
        let joints = bent(angle);
        let hosts = [PosedHost { garden: &garden, transform, joints: &joints }];
        let mut frame = Frame::new(camera([297.0, 6.0, 9.0], [300.0, 1.0, 0.0]));
        frame.hosts = &hosts;
        let picture = studio.draw(&frame);
        let sky = studio.draw(&Frame::new(frame.camera));
        for plant in garden.preset().plants() {
            let posed = transform * plant.skin.matrix(&joints) * plant.transform.matrix();
            let pixel = |x: f32, y: f32, z: f32| {
                [&picture, &sky].map(|picture| picture.at(frame.camera, posed.transform_point3(Vec3::new(x, y, z))))
            };
            assert!(is_red(pixel(0.0, 0.4, 0.0)[0]), "the plant is where its skin puts it, at {angle} radians");
            let [skin, sky] = pixel(0.0, 0.0, 0.8);
            assert!(!is_red(skin) && skin != sky, "and the host is beside its root, at {angle} radians");
        }
    }
}

#[test]
fn wind_moves_the_tips_and_not_the_roots() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let garden = garden_of(bush(GREEN, 8), [Transform::IDENTITY]);
    let camera = camera([0.0, 0.5, 1.5], [0.0, 0.5, 0.0]);
    let mut draw = |time: f32, wind: f32| {
        let mut view = view(camera, time);
        view.atmosphere.wind = Vec3::X * wind;
        rig.draw(&view, &[at_rest(&garden)], Time(0))
    };
    assert!(draw(0.0, 0.0) == draw(1.2, 0.0));
    let (gust, lull) = (draw(1.2, 0.5), draw(3.6, 0.5));
    assert!(gust.differences(&lull) > 200);
    assert!(!is_green(gust.at(camera, [0.0, 0.96, 0.0])) && is_green(gust.at(camera, [0.0, 0.04, 0.0])));
}

#[test]
fn mirrored_and_ordinary_plants_are_both_visible_and_lit_alike() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    // The bush is its own mirror image, so mirroring one of them must change nothing.
    let pair = |mirror: Vec3| {
        let stretched = Vec3::new(1.0, 1.5, 0.5);
        let at = |x: f32, scale| Transform { scale, ..Transform::at(Vec3::X * x) };
        garden_of(bush(GREEN, 8), [at(-0.5, stretched), at(0.5, stretched * mirror)])
    };
    let view = calm(view(camera([0.2, 1.2, 2.2], [0.0, 0.7, 0.0]), 0.0));
    let plain = rig.draw(&view, &[at_rest(&pair(Vec3::ONE))], Time(0));
    let calls = rig.gardens.stats().draw_calls;
    assert!(plain.covered() > 3000);
    for mirror in [Vec3::new(-1.0, 1.0, 1.0), Vec3::new(1.0, 1.0, -1.0)] {
        assert!(rig.draw(&view, &[at_rest(&pair(mirror))], Time(0)).differences(&plain) < 10);
        assert_eq!(rig.gardens.stats().draw_calls, calls, "they share a batch");
    }
    let garden = pair(Vec3::ONE);
    let mirrored_host = PosedHost { transform: Mat4::from_scale(Vec3::new(1.0, 1.0, -1.0)), ..at_rest(&garden) };
    assert!(rig.draw(&view, &[mirrored_host], Time(0)).differences(&plain) < 10);
}

#[test]
fn a_tree_of_two_materials_grows_culls_and_falls_as_one_plant() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let mut garden = garden_of(tree(), [Transform::IDENTITY]);
    let front = camera([0.0, 1.5, 7.0], [0.0, 1.5, 0.0]);
    let look = |rig: &mut Rig, garden: &Garden, camera, time: f32, now: u64| {
        let picture = rig.draw(&calm(view(camera, time)), &[at_rest(garden)], Time(now));
        let stats = rig.gardens.stats();
        ([picture.count(is_red), picture.count(is_green)], stats.plants_drawn, stats.debris_drawn, picture)
    };
    let (whole, plants, _, picture) = look(&mut rig, &garden, front, 0.0, 0);
    assert!(plants == 1 && whole[0] > 100 && whole[1] > 500, "{whole:?}");
    assert!(is_green(picture.at(front, [0.5, 2.0, 0.0])));
    assert_eq!(picture.at(front, [-0.5, 2.0, 0.0]), [0; 3], "the texture cuts this half out");
    assert!(
        look(&mut rig, &garden, camera([0.0, 1.5, -7.0], [0.0, 1.5, 0.0]), 0.0, 0).0[1] > 500,
        "leaves have two sides"
    );
    assert_eq!(look(&mut rig, &garden, camera([0.0, 1.5, 7.0], [0.0, 1.5, 20.0]), 0.0, 0).1, 0);

    fell(&mut rig, &mut garden, 0.0, 5.0);
    let (areas, plants, debris, _) = look(&mut rig, &garden, front, 5.0, 0);
    assert_eq!((areas, plants, debris), (whole, 0, 1), "the debris starts as the very same shape");
    let (areas, ..) = look(&mut rig, &garden, front, 5.1, 0);
    assert!(areas[0] > 0 && areas[1] > 0 && areas != whole);

    let (half_grown, plants, debris, _) = look(&mut rig, &garden, front, 20.0, 6000);
    assert_eq!((plants, debris), (1, 0));
    for part in 0..2 {
        assert!((0.18..0.32).contains(&(half_grown[part] as f32 / whole[part] as f32)), "{half_grown:?} of {whole:?}");
    }
}

#[test]
fn debris_rises_lands_and_dwindles_with_no_further_uploads() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let placements = (0..30u8).map(|step| Transform::at(Vec3::new(f32::from(step) * 0.2 - 3.0, 0.0, 0.0)));
    let mut garden = garden_of(bush(GREEN, 8), placements);
    let camera = camera([0.0, -6.0, 24.0], [0.0, -6.0, 0.0]);
    rig.draw(&view(camera, 0.0), &[at_rest(&garden)], Time(0));
    fell(&mut rig, &mut garden, -6.0, 0.0);
    let frames = [0.0, 0.35, 1.7, 1.9, 2.4, 2.7]
        .map(|time| (rig.draw(&view(camera, time), &[at_rest(&garden)], Time(0)), rig.gardens.stats()));
    let [start, thrown, landed, resting, fading, gone] = &frames;
    assert!(thrown.0.mean_row() < start.0.mean_row() - 2.0);
    assert!((landed.0.mean_row() - 71.5).abs() < 1.5, "the ground is level with the camera");
    assert_eq!(landed.0.differences(&resting.0), 0);
    assert!(fading.0.covered() < resting.0.covered() / 2);
    assert_eq!((resting.1.debris_drawn, gone.1.debris_drawn, gone.0.covered()), (30, 0, 0));
    assert_eq!(thrown.1.upload_bytes, gone.1.upload_bytes);
}

#[test]
fn a_full_debris_pool_keeps_the_newest() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let view = view(camera([0.0, 30.0, 30.0], [0.0; 3]), 0.0);
    let preset = meadow(100, 20.0);
    let mut gardens = [(); 3].map(|()| Garden::new(preset.clone()));
    for (round, expected) in [6666, 13_332, crate::garden::debris::POOL as u32].into_iter().enumerate() {
        fell(&mut rig, &mut gardens[round], 0.0, 0.0);
        rig.cull(&view, &gardens.each_ref().map(at_rest), Time(0));
        assert_eq!(rig.gardens.stats().debris_drawn, expected);
    }
}

#[test]
fn rocks_and_rigid_meshes_do_not_sway() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let (mut rock, mut post) = (bush(RED, 8), bush(RED, 8));
    rock.positions.iter_mut().for_each(|at| *at = Vec3::new(at.x * 2.0, (at.y - 0.3).max(0.0), at.z * 2.0));
    post.rigid = true;
    let moved = [rock, post, bush(RED, 8)].map(|mesh| {
        let garden = garden_of(mesh, [Transform::IDENTITY]);
        let mut view = calm(view(camera([0.0, 0.5, 1.5], [0.0, 0.5, 0.0]), 1.2));
        let still = rig.draw(&view, &[at_rest(&garden)], Time(0));
        view.atmosphere.wind = Vec3::X * 0.5;
        rig.draw(&view, &[at_rest(&garden)], Time(0)).differences(&still) > 0
    });
    assert_eq!(moved, [false, false, true]);
}

#[test]
fn only_the_plants_between_the_eye_and_the_subject_fade() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let tree = |x: f32, z: f32| Transform { scale: Vec3::splat(4.0), ..Transform::at(Vec3::new(x, 0.0, z)) };
    let mut view = calm(view(camera([0.0, 2.0, 10.0], [0.0, 1.2, 0.0]), 0.0));
    let shown = [tree(0.0, 5.0), tree(0.0, 9.0), tree(5.0, 2.0), tree(0.0, -3.0)].map(|tree| {
        let garden = garden_of(bush(GREEN, 8), [tree]);
        let [whole, faded] = [None, Some(Vec3::Y * 1.2)].map(|subject| {
            view.subject = subject;
            rig.draw(&view, &[at_rest(&garden)], Time(0)).covered()
        });
        100 * faded / whole.max(1)
    });
    assert!(shown[0] < 10 && shown[1] < 10 && shown[2..] == [100; 2], "{shown:?} percent");
}

#[test]
fn a_replaced_preset_shows_in_the_next_frame_and_the_old_one_is_let_go() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let view = view(camera([0.0, 0.5, 3.0], [0.0, 0.5, 0.0]), 0.0);
    let mut old = garden_of(bush(GREEN, 8), [Transform::IDENTITY]);
    fell(&mut rig, &mut old, 0.0, 0.0);
    assert!(rig.draw(&view, &[at_rest(&old)], Time(0)).count(is_green) > 100);
    let new = garden_of(bush(RED, 5), [Transform::IDENTITY, Transform::at(Vec3::X)]);
    let picture = rig.draw(&view, &[at_rest(&new)], Time(0));
    assert!(picture.count(is_red) > 100 && picture.count(is_green) == 0);
    assert_eq!(std::sync::Arc::strong_count(old.preset()), 1);
    assert_eq!(rig.draw(&view, &[], Time(0)).covered(), 0);
}
