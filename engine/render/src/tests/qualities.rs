//! What each quality draws and costs, and changing from one to another.

use glam::{Mat4, Vec3};
use hemiola_foliage::{Garden, Transform};

use super::content::{GREEN, RED, bush, garden_of, meadow, tree};
use super::rig::{Studio, at_rest, camera, gpu, gpu_with};
use super::scene::lay_ground;
use crate::{Animal, Frame, Gait, Gpu, PosedHost, Prop, Quality, Shadows};

/// Runs `check` on a frame that has some of everything.
fn with_everything(studio: &mut Studio, check: impl FnOnce(&mut Studio, Frame<'_>)) {
    let renderer = &mut studio.renderer;
    lay_ground(renderer, [0.5; 3], |_, _| -1.0);
    let (mesh, crowd) =
        (renderer.add_mesh(&bush(RED, 5)).unwrap(), renderer.add_crowd(&bush(RED, 9), Gait::Hop).unwrap());
    for slot in 0..40 {
        renderer.update_animal(crowd, slot, Animal::new(Vec3::new(8.0, 0.0, slot as f32 * -3.0), Vec3::ZERO, 0.0));
    }
    let large =
        |z: u8| Transform { scale: Vec3::splat(3.0), ..Transform::at(Vec3::new(-9.0, 0.0, f32::from(z) * -2.0)) };
    let gardens = [Garden::new(meadow(12, 10.0)), garden_of(tree(), (0..40).map(large))];
    let (hosts, prop) = (gardens.each_ref().map(at_rest), Prop::new(mesh, Mat4::from_translation(Vec3::Y * 2.0)));
    let props = [prop, prop.tinted([1.0, 1.0, 1.0, 0.5])];
    let mut frame = Frame::new(camera([0.0, 4.0, 12.0], [0.0; 3]));
    (frame.hosts, frame.props, frame.atmosphere.mist) = (&hosts, &props, 0.001);
    check(studio, frame);
}

#[test]
fn the_triangles_in_the_stats_are_those_that_the_driver_counts() {
    let Some(mut studio) =
        gpu_with(Gpu::OPTIONAL_FEATURES | wgpu::Features::PIPELINE_STATISTICS_QUERY).map(Studio::new)
    else {
        return;
    };
    // Metal has no such counts.
    let is_counted = studio.gpu.device.features().contains(wgpu::Features::PIPELINE_STATISTICS_QUERY);
    with_everything(&mut studio, |studio, mut frame| {
        for quality in [Quality::at(0.0), Quality::LOW, Quality::HIGH] {
            frame.quality = quality;
            studio.draw(&frame);
            let stats = studio.renderer.stats();
            assert_eq!(stats.driver.map(|driver| driver.triangles), is_counted.then_some(stats.triangles));
            assert_eq!(stats.shadow_triangles > 0, quality.shadows != Shadows::Blobs);
            assert!(stats.triangles > stats.shadow_triangles + 1000, "{stats:?}");
        }
    });
}

#[test]
fn a_quality_that_was_prepared_compiles_nothing_in_its_frame() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    with_everything(&mut studio, |studio, mut frame| {
        frame.quality = Quality::at(0.2);
        studio.draw(&frame);
        for quality in [0.0, 0.4, 1.0].map(Quality::at) {
            assert!(!studio.renderer.prepare_quality(&quality));
            while !studio.renderer.prepare_quality(&quality) {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            let compiled = studio.renderer.stats().pipelines_compiled;
            frame.quality = quality;
            studio.draw(&frame);
            assert_eq!(studio.renderer.stats().pipelines_compiled, compiled, "{quality:?}");
        }
    });
}

#[test]
fn mist_does_not_depend_on_the_kind_of_shadow() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    lay_ground(&mut studio.renderer, [0.1; 3], |_, _| 0.0);
    let mut frame = Frame::new(camera([0.0, 8.0, 0.0], [0.0, 0.0, -20.0]));
    frame.atmosphere.mist = 0.05;
    for shadows in [Shadows::Off, Shadows::All] {
        let [clear, misty] = [false, true].map(|weather| {
            frame.quality = Quality { shadows, weather, ..Quality::LOW };
            studio.draw(&frame).at(frame.camera, [0.0, 0.0, -20.0])[2]
        });
        assert!(misty > clear + 40, "{misty} and {clear} with {shadows:?}");
    }
}

#[test]
fn plants_in_a_hosts_shadow_are_dark_at_every_quality_and_near_ones_are_whole() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    let roof = Garden::new(meadow(1, 10.0));
    let below = garden_of(
        bush(GREEN, 40),
        [0.0, 9.0].map(|x| Transform { scale: Vec3::splat(4.0), ..Transform::at(Vec3::X * x) }),
    );
    let hosts = [PosedHost::new(&roof, Mat4::from_translation(Vec3::Y * 9.0), &[]), at_rest(&below)];
    let mut frame = Frame::new(camera([4.5, 4.0, 8.0], [4.5, 5.0, 0.0]));
    (frame.hosts, frame.atmosphere.to_sun, frame.atmosphere.wind) = (&hosts, Vec3::Y, Vec3::ZERO);
    let drawn = [0.2, 0.4, 0.7].map(|level| {
        frame.quality = Quality::at(level);
        let picture = studio.draw(&frame);
        let [shaded, open] = [0.0, 9.0].map(|x| picture.at(frame.camera, [x, 3.3, 0.3])[1]);
        assert!(shaded < open - 20, "{shaded} and {open} at level {level}");
        picture.count(super::rig::is_green)
    });
    assert!(drawn.iter().all(|&pixels| pixels.abs_diff(drawn[2]) < drawn[2] / 20), "{drawn:?}");
}

#[test]
fn a_caster_is_drawn_only_into_the_cascades_that_hold_it() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    let mesh = studio.renderer.add_mesh(&bush(GREEN, 8)).unwrap();
    let cast = [5.0, 50.0, 120.0, 250.0].map(|distance| {
        let props =
            [Prop::new(mesh, Mat4::from_translation(Vec3::NEG_Z * distance) * Mat4::from_scale(Vec3::splat(3.0)))];
        let mut frame = Frame::new(camera([0.0, 2.0, 0.0], [0.0, 2.0, -1.0]));
        (frame.props, frame.atmosphere.to_sun) = (&props, Vec3::Y);
        studio.draw(&frame);
        studio.renderer.stats().shadow_triangles / 32
    });
    assert_eq!(cast, [4, 3, 2, 1]);
}
