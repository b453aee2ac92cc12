use std::sync::Arc;

use glam::{Mat4, Quat, Vec3, vec3};
use groveback_sim::{CreatureId, Event, Game, Input, Request, Resource};
use hemiola_foliage::{Clip, Host, KindId, Mesh, Preset, PresetBuilder, Skeleton, Track, Transform};

use crate::{FRAME, hold, small_meadow, tour};

/// A hundred reeds in a square `width` across, at `height`.
fn reeds(width: f32, height: f32) -> PresetBuilder {
    let mut reed = Mesh::new("reed");
    reed.push_triangle([Vec3::ZERO, Vec3::X * 0.1, Vec3::Y], [1.0; 4]);
    let mut layout = Preset::builder("reeds");
    let (reed, kind) = (layout.species(reed), layout.kind("reed", 5.0, 5.0));
    for i in 0..100 {
        let at = vec3((i % 10) as f32 - 4.5, 0.0, (i / 10) as f32 - 4.5) * width / 10.0;
        layout.plant(reed, kind, Transform::at(at.with_y(height)));
    }
    layout
}

fn ride_and_harvest(game: &mut Game) {
    hold(game, Input::default(), 2);
    let request = Request::Harvest { creature: CreatureId::ELDER, kind: KindId(0), percent: 67 };
    game.step(&Input { request: Some(request), ..Input::default() }, FRAME);
    assert!(matches!(game.events(), [Event::Harvested { plants: 67, .. }]), "{:?}", game.events());
    assert_eq!((game.pack()[Resource::Wood], game.player().riding), (67, Some(CreatureId::ELDER)));
}

#[test]
fn a_layout_with_no_host_is_planted_on_the_built_in_creature_even_while_debris_waits() {
    let mut game = Game::new(&crate::config(groveback_sim::Scene::Harvest)).unwrap();
    tour(&mut game, 62, |_, _| {});
    game.replace_preset(Arc::new(reeds(500.0, -40.0).build().unwrap())).unwrap();
    game.step(&Input::default(), FRAME);
    assert_eq!((game.content_version(), game.stats().plants, game.debris().len()), (1, 1_400, 0));
    let preset = &game.presets()[0];
    for root in preset.plants().iter().map(|plant| plant.transform.translation) {
        assert!(root.y > 6.0 && preset.host().unwrap().nearest(root).point.distance(root) < 0.01, "{root}");
    }
}

#[test]
fn an_imported_host_is_sized_to_the_valley_plays_its_clip_and_can_be_ridden() {
    let mut raft = Mesh::new("raft");
    let corner = |x: f32, z: f32| vec3(x * 100.0, 50.0, z * 100.0);
    raft.push_triangle([corner(-1.0, -1.0), corner(-1.0, 1.0), corner(1.0, 1.0)], [1.0; 4]);
    raft.push_triangle([corner(-1.0, -1.0), corner(1.0, 1.0), corner(1.0, -1.0)], [1.0; 4]);
    let rotation = vec![(0.0, Quat::IDENTITY), (1.0, Quat::from_rotation_z(0.1)), (2.0, Quat::IDENTITY)];
    let mut rock = Clip::new("rock", 2.0, vec![Track::default()]);
    rock.tracks[0].rotation = rotation;
    let mut layout = reeds(180.0, 50.0);
    layout.host(Host::new(raft, Skeleton::rigid(), vec![rock]).unwrap());

    let mut game = small_meadow();
    game.step(&Input { climb: true, ..Input::default() }, FRAME);
    game.replace_preset(Arc::new(layout.build().unwrap())).unwrap();
    ride_and_harvest(&mut game);
    let raft = &game.creatures()[0];
    assert!((raft.transform.transform_vector3(Vec3::X * 200.0).length() - 24.0).abs() < 0.01);
    assert_ne!(raft.joints(), [Mat4::IDENTITY]);
    tour(&mut game, 600, |camera, _| assert!(camera.eye.is_finite() && camera.look.is_normalized()));
}
