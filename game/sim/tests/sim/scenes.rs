use glam::Vec3;
use groveback_sim::{Config, CreatureId, Event, Game, Input, Scene, Species};
use hemiola_foliage::PlantId;

use crate::{config, small_meadow, tour};

/// Whether a 16:9 camera with a vertical field of 60° sees a point.
fn sees(camera: &Input, point: Vec3) -> bool {
    let right = camera.look.cross(Vec3::Y).normalize();
    let offset = point - camera.eye;
    let edge = offset.dot(camera.look) * 30f32.to_radians().tan();
    offset.dot(right).abs() < edge * 16.0 / 9.0 && offset.dot(right.cross(camera.look)).abs() < edge
}

fn roots(game: &Game, id: CreatureId) -> impl Iterator<Item = Vec3> {
    let creature = &game.creatures()[id.0 as usize];
    let plants = game.garden(id).preset().plants().iter();
    plants.map(|plant| creature.transform.transform_point3(plant.transform.translation))
}

#[test]
fn the_harvest_scene_takes_5000_plants_in_full_view_and_staggers_their_debris() {
    let mut game = Game::new(&config(Scene::Harvest)).unwrap();
    tour(&mut game, 600, |camera, game| {
        let debris = game.stats().debris;
        assert_eq!(debris.requested, if game.frame() > 60 { 5_000 } else { 0 });
        assert!(game.debris().len() <= 250 && debris.skipped == 0);
        assert!(game.frame() < 90 || debris.spawned == 5_000);
        if game.frame() == 61 {
            let garden = game.garden(CreatureId::ELDER);
            let plants = 0..garden.preset().plants().len() as u32;
            assert_eq!(plants.filter(|&plant| garden.size(PlantId(plant), game.now()) == 0).count(), 5_000);
            assert!(
                roots(game, CreatureId::ELDER).all(|root| sees(camera, root) && sees(camera, root + Vec3::Y * 4.0))
            );
        }
    });
}

#[test]
fn without_staggering_all_debris_falls_in_one_frame() {
    let mut game = Game::new(&Config { stagger: false, ..config(Scene::Harvest) }).unwrap();
    tour(&mut game, 61, |_, _| {});
    assert_eq!((game.debris().len(), game.stats().debris.max_per_frame), (5_000, 5_000));
}

#[test]
fn the_tour_rides_and_builds_on_several_creatures_with_a_garden_always_in_view() {
    let mut game = small_meadow();
    let (mut built_on, mut last_eye) = (Vec::new(), None::<Vec3>);
    tour(&mut game, 80 * 60, |camera, game| {
        for event in game.events() {
            assert!(!matches!(event, Event::Refused(_)), "{event} in frame {}", game.frame());
            if let Event::Built { creature: Some(creature), .. } = event {
                assert_eq!(game.player().riding, Some(*creature));
                built_on.push(*creature);
            }
        }
        assert!(last_eye.replace(camera.eye).is_none_or(|last| last.distance(camera.eye) < 2.0), "the camera jumped");
        if game.frame() % 30 == 0 {
            let mut all = (0..game.creatures().len() as u32).flat_map(|id| roots(game, CreatureId(id)));
            assert!(all.any(|root| sees(camera, root)), "no garden in frame {}", game.frame());
        }
    });
    built_on.dedup();
    assert!(built_on.len() >= 2, "{built_on:?}");
}

#[test]
fn the_meadow_opens_on_animals_of_most_species() {
    let mut game = Game::new(&config(Scene::Meadow)).unwrap();
    tour(&mut game, 1, |camera, game| {
        let seen = |at: Vec3| sees(camera, at) && at.distance(camera.eye) < 110.0;
        let species_seen =
            Species::ALL.iter().filter(|&&s| game.animals(s).iter().any(|view| seen(view.position.into())));
        assert!(species_seen.count() >= 6);
    });
}

#[test]
fn a_scale_out_of_range_is_refused_and_a_tiny_one_plays() {
    for scale in [0.0, -1.0, f32::NAN, f32::INFINITY, 26.0] {
        let error = Config { scale, ..config(Scene::Herd) }.check().unwrap_err().to_string();
        assert!(error.contains("scale") && error.contains("25"), "{error}");
    }
    for strategy in groveback_sim::Strategy::ALL {
        let mut game = Game::new(&Config { scale: 1e-6, strategy, ..config(Scene::Harvest) }).unwrap();
        tour(&mut game, 70, |_, _| {});
        assert_eq!((game.creatures().len(), game.stats().debris.requested), (1, 5_000));
    }
}
