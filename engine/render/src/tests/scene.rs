//! The scene renderer: terrain, shadows, props, crowds, quality and timing.

use crate::{Animal, Frame, Gait, Offscreen, PosedHost, Prop, Quality, RenderError, Renderer, Shadows, Terrain};
use glam::{Mat4, Vec2, Vec3};
use hemiola_foliage::{Garden, Mesh};

use super::content::{GREEN, RED, bush, meadow};
use super::rig::{Studio, camera, gpu, gpu_with, is_green, is_red};

/// A kilometre of ground around the origin.
pub fn lay_ground(renderer: &mut Renderer, color: [f32; 3], height: impl Fn(f32, f32) -> f32) {
    let side = 251;
    let along = |step: u32| step as f32 * 4.0 - 500.0;
    let heights: Vec<f32> = (0..side * side).map(|index| height(along(index % side), along(index / side))).collect();
    let colors = &vec![color; heights.len()];
    renderer.set_terrain(Terrain::new(Vec2::splat(-500.0), 4.0, side, &heights, colors)).unwrap();
}

#[test]
fn terrain_has_no_cracks_between_its_levels_and_draws_only_what_is_in_view() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    lay_ground(&mut studio.renderer, [0.8, 0.0, 0.0], |x, z| 3.0 * (x * 0.31).sin() * (z * 0.23).cos());
    let mut frame = Frame::new(camera([13.0, 220.0, 7.0], [13.0, 0.0, 0.0]));
    frame.quality = Quality::LOW;
    frame.quality.view_distance = 5000.0;
    let picture = studio.draw(&frame);
    assert_eq!(picture.count(is_red), picture.0.len(), "the sky shows through");
    // The finest level alone would take over four hundred patches for this view, and four thousand in all.
    assert!((10..160).contains(&studio.renderer.stats().draw_calls), "{:?}", studio.renderer.stats());

    studio.draw(&frame);
    assert!(studio.renderer.stats().upload_bytes < 1000, "patches are built once");
}

#[test]
fn a_host_shades_the_ground_and_only_the_best_shadows_include_its_plants() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    lay_ground(&mut studio.renderer, [0.5; 3], |_, _| 0.0);
    let garden = Garden::new(meadow(2, 10.0));
    let tall = super::content::garden_of(bush(GREEN, 8), [hemiola_foliage::Transform::IDENTITY]);
    let hosts = [
        PosedHost { garden: &garden, transform: Mat4::from_translation(Vec3::Y * 8.0), joints: &[] },
        PosedHost {
            garden: &tall,
            transform: Mat4::from_translation(Vec3::new(-12.0, 6.0, 0.0)) * Mat4::from_scale(Vec3::splat(6.0)),
            joints: &[],
        },
    ];
    let mut frame = Frame::new(camera([0.0, 12.0, 22.0], [0.0; 3]));
    frame.hosts = &hosts;
    frame.atmosphere.to_sun = Vec3::Y;
    let modes = [Shadows::Off, Shadows::Blobs, Shadows::Hosts, Shadows::All];
    for (shadows, expected) in modes.into_iter().zip([[false; 2], [true, false], [true, false], [true; 2]]) {
        frame.quality.shadows = shadows;
        let picture = studio.draw(&frame);
        let red = |x: f32| picture.at(frame.camera, [x, 0.0, 0.0])[0];
        assert_eq!([0.0, -12.0].map(|x| red(x) < red(12.0) - 40), expected, "{shadows:?}");
    }
}

#[test]
fn a_long_shadow_reaches_ground_far_from_its_caster() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    lay_ground(&mut studio.renderer, [0.5; 3], |_, _| 0.0);
    let mesh = studio.renderer.add_mesh(&bush(GREEN, 8)).unwrap();
    let transform = Mat4::from_translation(Vec3::new(20.0, 17.0, 0.0)) * Mat4::from_scale(Vec3::splat(6.0));
    let props = [Prop { mesh, transform, tint: [1.0; 4] }];
    let mut frame = Frame::new(camera([0.0, 30.0, 60.0], [0.0; 3]));
    frame.props = &props;
    frame.quality = Quality::LOW;
    frame.atmosphere.to_sun = Vec3::new(2.0, 1.0, 0.0);
    let picture = studio.draw(&frame);
    let [shaded, open] = [-20.0, 0.0].map(|x| picture.at(frame.camera, [x, 0.0, 0.0])[0]);
    assert!(shaded < open - 40, "{shaded} and {open}");
}

#[test]
fn props_are_tinted_and_a_preview_is_translucent() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    let mesh = studio.renderer.add_mesh(&bush([1.0; 4], 8)).unwrap();
    let prop = |x: f32, z: f32, tint| Prop { mesh, transform: Mat4::from_translation(Vec3::new(x, 0.0, z)), tint };
    let props =
        [prop(-1.0, 0.0, RED), prop(0.0, 0.0, RED), prop(0.0, 0.8, [0.0, 0.8, 0.0, 0.5]), prop(1.0, 0.0, GREEN)];
    let mut frame = Frame::new(camera([0.0, 0.5, 3.0], [0.0, 0.5, 0.0]));
    frame.props = &props;
    let picture = studio.draw(&frame);
    let [left, [r, g, b], right] = [-1.0, 0.0, 1.0].map(|x| picture.at(frame.camera, [x, 0.5, 0.0]));
    assert!(is_red(left) && is_green(right));
    assert!(r > 60 && g > 60 && b < 20, "both colours show: {r} {g} {b}");
}

#[test]
fn an_animal_moves_on_between_ticks_and_can_be_picked_and_removed() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    let crowd = studio.renderer.add_crowd(&bush(GREEN, 8), Gait::Walk).unwrap();
    studio.renderer.update_animal(crowd, 7, Animal { position: Vec3::X * -2.0, velocity: Vec3::X * 2.0, time: 10.0 });
    let mut frame = Frame::new(camera([0.0, 0.5, 6.0], [0.0, 0.5, 0.0]));
    let places = [-2.0, 0.0, 2.0].map(|x| Vec3::new(x, 0.5, 0.0));
    for (time, place) in [(10.0, 0), (11.0, 1), (12.0, 2), (60.0, 2)] {
        frame.time = time;
        let (picture, eye) = (studio.draw(&frame), frame.camera.eye);
        for (index, point) in places.into_iter().enumerate() {
            assert_eq!(is_green(picture.at(frame.camera, point)), index == place, "at {time} s");
            assert_eq!(studio.renderer.pick_animal(eye, point - eye), (index == place).then_some((crowd, 7)));
        }
    }
    frame.show_staleness = true;
    assert!(is_red(studio.draw(&frame).at(frame.camera, places[2])));
    studio.renderer.remove_animal(crowd, 7);
    assert_eq!(studio.draw(&frame).count(is_red), 0);
}

#[test]
fn animals_out_of_sight_cost_no_upload() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    let crowd = studio.renderer.add_crowd(&bush(GREEN, 3), Gait::Hop).unwrap();
    let mut frame = Frame::new(camera([0.0, 2.0, 6.0], [0.0; 3]));
    frame.quality = Quality::LOW;
    let mut upload_with = |slots: std::ops::Range<u32>, z: f32| {
        for slot in slots {
            let position = Vec3::new((slot % 10) as f32 - 5.0, 0.0, z - (slot / 10) as f32 * 0.1);
            studio.renderer.update_animal(crowd, slot, Animal { position, velocity: Vec3::ZERO, time: 0.0 });
        }
        studio.draw(&frame);
        studio.draw(&frame);
        (studio.renderer.stats().animals_drawn, studio.renderer.stats().upload_bytes)
    };
    let few = upload_with(0..100, 0.0);
    assert_eq!(few.0, 100);
    assert_eq!(upload_with(100..200_000, -200.0), few);
}

#[test]
fn every_quality_shows_the_same_scene_and_higher_ones_draw_more() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    let garden = Garden::new(meadow(30, 20.0));
    let hosts = [super::rig::at_rest(&garden)];
    let mut frame = Frame::new(camera([0.0, 12.0, 26.0], [0.0; 3]));
    frame.hosts = &hosts;
    let drawn = [0.0, 0.4, 1.0].map(|level| {
        frame.quality = Quality::at(level);
        let picture = studio.draw(&frame);
        assert!(picture.count(is_green) > 100 && picture.count(is_red) > 30, "level {level}");
        assert_eq!(picture.count(|pixel| pixel == [0; 3]), 0, "the whole target is painted");
        studio.renderer.stats().plants_drawn
    });
    assert!(drawn[0] < drawn[1] && drawn[1] < drawn[2] && drawn[2] == 900, "{drawn:?}");
}

#[test]
fn passes_are_timed_where_the_device_can_and_drawn_alike_where_it_cannot() {
    let garden = Garden::new(meadow(10, 10.0));
    let hosts = [super::rig::at_rest(&garden)];
    let mut frame = Frame::new(camera([0.0, 6.0, 12.0], [0.0; 3]));
    frame.hosts = &hosts;
    frame.quality = Quality::LOW;
    let mut pictures = Vec::new();
    for features in [crate::Gpu::OPTIONAL_FEATURES, wgpu::Features::empty()] {
        let Some(mut studio) = gpu_with(features).map(Studio::new) else { return };
        studio.renderer.set_gpu_timing(true);
        studio.draw(&frame);
        assert_eq!(studio.renderer.stats().gpu_time(), None, "stamps are read a frame later");
        pictures.push(studio.draw(&frame));
        let can = studio.gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let timed = studio.renderer.stats().pass_times().map(|(name, _)| name).collect::<Vec<_>>();
        assert_eq!(timed, if can { &["cull", "shadows", "scene"][..] } else { &[] });
        let (stats, longest) = (studio.renderer.stats(), studio.renderer.stats().pass_times().map(|pass| pass.1).max());
        assert!(stats.gpu_time() >= longest && stats.gpu_time().is_some() == can);
    }
    assert!(pictures[0].differences(&pictures[1]) < 5);
}

#[test]
fn bad_content_is_refused_with_its_cause() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    let mut broken = Mesh::new("gate");
    (broken.positions, broken.indices) = (vec![Vec3::ZERO], vec![0, 1, 2]);
    let error = studio.renderer.add_mesh(&broken).unwrap_err().to_string();
    assert!(error.contains("gate") && error.contains("index 1"), "{error}");
    let terrain = Terrain::new(Vec2::ZERO, 1.0, 2, &[0.0; 4], &[[0.0; 3]; 4]);
    for bad in [
        Terrain { side: 3, ..terrain },
        Terrain { along_z: Some((1.0, 3)), ..terrain },
        Terrain { spacing: 0.0, ..terrain },
        Terrain { heights: &[f32::NAN; 4], ..terrain },
    ] {
        assert!(matches!(studio.renderer.set_terrain(bad), Err(RenderError::Terrain(_))));
    }
    studio.renderer.set_terrain(terrain).unwrap();
    studio.draw(&Frame::new(camera([0.0; 3], [0.0; 3])));
}

#[test]
fn a_lost_device_is_reported_and_does_not_panic() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    let frame = Frame::new(camera([0.0; 3], [1.0; 3]));
    studio.draw(&frame);
    studio.gpu.check().unwrap();
    studio.gpu.device.destroy();
    let mut encoder = studio.gpu.device.create_command_encoder(&Default::default());
    studio.renderer.render(&mut encoder, studio.target.view(), &frame).unwrap();
    studio.gpu.queue.submit([encoder.finish()]);
    assert!(studio.gpu.wait().unwrap_err().to_string().contains("device was lost"));
    assert!(studio.gpu.check().is_err() && studio.target.read().is_err());
}

#[test]
fn frames_that_are_never_submitted_do_not_stop_the_counters() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    let mut frame = Frame::new(camera([0.0, 6.0, 12.0], [0.0; 3]));
    studio.renderer.set_gpu_timing(true);
    for _ in 0..6 {
        let mut dropped = studio.gpu.device.create_command_encoder(&Default::default());
        studio.renderer.render(&mut dropped, studio.target.view(), &frame).unwrap();
    }
    let garden = Garden::new(meadow(5, 4.0));
    let hosts = [super::rig::at_rest(&garden)];
    frame.hosts = &hosts;
    studio.draw(&frame);
    assert_eq!(studio.renderer.stats().plants_drawn, 25);
}

#[test]
fn a_target_that_could_not_be_read_back_is_refused() {
    let Some(gpu) = gpu() else { return };
    for (side, format, cause) in [
        (8, wgpu::TextureFormat::Rgb10a2Unorm, "Rgb10a2Unorm"),
        (8, wgpu::TextureFormat::Rgba16Float, "Rgba16Float"),
        (1 << 20, Offscreen::FORMAT, "1048576 pixels"),
    ] {
        let error = Offscreen::new(&gpu, [side, 8], format).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    gpu.wait().unwrap();
}
