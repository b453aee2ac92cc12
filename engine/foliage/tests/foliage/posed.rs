//! Plants, structures and queries on an animated host.

use glam::{Mat4, Vec3};
use hemiola_foliage::*;

use crate::fixtures::*;

fn garden() -> Garden {
    let mut builder = layout("strip", &[("wood", 0)]);
    builder.host(hinged_host());
    for place in 0..320 {
        builder.plant(
            SpeciesId(0),
            WOOD,
            Transform::at(Vec3::new((place % 40) as f32 + 0.4, 0.0, (place / 40) as f32)),
        );
    }
    Garden::new(builder.build().unwrap().into())
}

fn pose(host: &Host, seconds: f32) -> [Mat4; 2] {
    let mut joints = [Mat4::ZERO; 2];
    host.skeleton().pose(host.clip("fold").unwrap(), seconds, &mut joints);
    joints
}

#[test]
fn plants_stay_on_the_skin_through_a_clip() {
    let garden = garden();
    let host = garden.preset().host().unwrap();
    for seconds in [0.0, 0.3, 1.0, 2.7] {
        let (joints, mut mesh) = (pose(host, seconds), host.mesh().clone());
        for (position, skin) in mesh.positions.iter_mut().zip(mesh.skins.drain(..)) {
            *position = skin.transform_point(&joints, *position);
        }
        let frozen = Host::new(mesh, Skeleton::rigid(), Vec::new()).unwrap();
        assert_eq!(frozen.bounds().max.y > 5.0, seconds > 0.0, "the clip bends the host");
        for plant in garden.preset().plants() {
            let root = plant.skin.matrix(&joints).transform_point3(plant.transform.translation);
            assert!(frozen.nearest(root).point.distance(root) < 0.05, "{plant:?} at {seconds} s");
        }
    }
}

#[test]
fn a_ray_finds_the_rest_place_for_a_structure_that_then_moves_with_the_host() {
    let mut garden = garden();
    let host = garden.preset().host().unwrap().clone();
    let (joints, ray) = (pose(&host, 1.0), Ray { origin: Vec3::new(0.0, 12.4, 3.0), direction: Vec3::X, length: 50.0 });
    assert_eq!(host.raycast(&pose(&host, 0.0), ray), None);
    assert_eq!(host.raycast(&joints, Ray { length: 19.0, ..ray }), None);
    let hit = host.raycast(&joints, ray).unwrap();
    assert!(hit.point.abs_diff_eq(Vec3::new(20.0, 12.4, 3.0), 1e-3) && hit.normal.abs_diff_eq(-Vec3::X, 1e-3));
    assert!(hit.anchor.point.abs_diff_eq(Vec3::new(32.4, 0.0, 3.0), 1e-3));

    let (_, taken) = garden.build(Volume::sphere(hit.anchor.point, 1.1), 0, Time(0), &mut Vec::new()).unwrap();
    assert_eq!(taken.total(), 5);
    let origin = garden.structures().next().unwrap().matrix(&joints).transform_point3(Vec3::ZERO);
    assert!(origin.abs_diff_eq(hit.point, 2e-3));
}

#[test]
fn queries_find_posed_plants_in_world_space_at_their_present_size() {
    let mut garden = garden();
    let placement = Mat4::from_translation(Vec3::Z * 1000.0);
    let joints = pose(garden.preset().host().unwrap(), 1.0).map(|joint| placement * joint);
    let root = |garden: &Garden, plant: PlantId| garden.preset().plants()[plant.0 as usize].transform.translation;
    // Down the folded half, past the tips of its plants.
    let ray = Ray { origin: Vec3::new(19.2, 30.0, 1002.0), direction: -Vec3::Y, length: 20.0 };
    let first = garden.raycast(&joints, ray, Time(0)).unwrap();
    assert_eq!(root(&garden, first.plant), Vec3::new(39.4, 0.0, 2.0));
    assert!((first.distance - 10.4).abs() < 1e-3);
    let near = |garden: &Garden| garden.plants_in_sphere(&joints, Vec3::new(20.0, 19.4, 1002.0), 1.1, Time(0)).count();
    assert_eq!(near(&garden), 4);

    assert_eq!(garden.fell_plant(first.plant, Time(0), &mut Vec::new()).unwrap().total(), 1);
    assert_eq!(near(&garden), 3);
    let hits = [0, 1000, 1900].map(|ms| root(&garden, garden.raycast(&joints, ray, Time(ms)).unwrap().plant).x);
    assert_eq!(hits, [38.4, 38.4, 39.4]);
}
