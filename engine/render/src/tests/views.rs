//! What a real renderer asks for: several views, its own shadows, smooth changes of level, and cut-outs that last.

use std::sync::Arc;

use glam::camera::rh::{proj::directx, view::look_at_mat4};
use glam::{Mat4, Vec2, Vec3};
use hemiola_foliage::{Garden, Material, Mesh, Part, Texture, Time, Transform, Wrap};

use super::content::{GREEN, RED, bush, garden_of, meadow};
use super::rig::{Rig, Studio, at_rest, camera, gpu, gpu_with, is_green, is_red, view};
use crate::offscreen::attachment;
use crate::pass::array_view;
use crate::{Frame, Gpu, Offscreen, PassFormat, PassSetup, PosedHost, Quality, ShadowMaps, Terrain, View};

/// A square of 2 m that stands on the origin, cut out by `kept`.
fn card(side: u32, kept: impl Fn(u32, u32) -> bool) -> Mesh {
    let rgba = (0..side * side).flat_map(|i| [0, 230, 0, if kept(i % side, i / side) { 255 } else { 0 }]).collect();
    let (mut material, mut card) = (Material::default(), Mesh::new("card"));
    (material.texture, material.alpha_cutoff) = (Some(Arc::new(Texture { width: side, height: side, rgba })), 0.5);
    card.uvs = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]].map(Vec2::from).to_vec();
    card.positions = card.uvs.iter().map(|uv| Vec3::new(uv.x * 2.0 - 1.0, 2.0 - uv.y * 2.0, 0.0)).collect();
    (card.indices, card.parts) = (vec![0, 1, 2, 0, 2, 3], vec![Part { indices: 0..6, material }]);
    card
}

fn facing(distance: f32) -> View {
    let mut view = view(camera([0.0, 1.0, distance], [0.0, 1.0, 0.0]), 0.0);
    view.atmosphere.wind = Vec3::ZERO;
    view
}

#[test]
fn views_that_are_culled_in_one_submission_each_give_the_picture_that_they_give_alone() {
    for features in [Gpu::OPTIONAL_FEATURES, wgpu::Features::empty()] {
        let Some(mut rig) = gpu_with(features).map(Rig::new) else { return };
        rig.gardens.settings.detail = 2.0;
        let garden = Garden::new(meadow(30, 60.0));
        let views =
            [[9.0, 0.0, 0.0], [-9.0, 0.0, 2.0], [0.0, 0.0, 9.0]].map(|at| view(camera([0.0, 4.0, 0.0], at), 1.0));
        let alone = views.map(|view| rig.draw(&view, &[at_rest(&garden)], Time(0)));
        let mut encoder = rig.gpu.device.create_command_encoder(&Default::default());
        rig.gardens.prepare_views(&mut encoder, &views, &[at_rest(&garden)], Time(0)).unwrap();
        rig.gpu.queue.submit([encoder.finish()]);
        for (index, view) in views.iter().enumerate() {
            let together = rig.finish(rig.gpu.device.create_command_encoder(&Default::default()), index, view);
            assert!(together.covered() > 1000 && together.differences(&alone[index]) == 0, "view {index}");
        }
    }
}

#[test]
fn plants_receive_a_users_shadow_map_in_either_depth_convention() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let roof = Transform { scale: Vec3::new(4.0, 1.0, 4.0), ..Transform::at(Vec3::new(-2.0, 5.0, 0.0)) };
    let garden = garden_of(bush(GREEN, 8), [roof, Transform::at(Vec3::X * -2.0), Transform::at(Vec3::X * 2.0)]);
    let camera = camera([0.0, 2.0, 4.0], [0.0, 0.5, 0.0]);
    let mut main = view(camera, 0.0);
    (main.atmosphere.to_sun, main.atmosphere.wind) = (Vec3::Y, Vec3::ZERO);
    for reversed in [false, true] {
        let (device, depth) = (rig.gpu.device.clone(), wgpu::TextureFormat::Depth32Float);
        let [near, far] = if reversed { [20.0, 0.0] } else { [0.0, 20.0] };
        let sun =
            directx::orthographic(-8.0, 8.0, -8.0, 8.0, near, far) * look_at_mat4(Vec3::Y * 10.0, Vec3::ZERO, Vec3::Z);
        let mut format = PassFormat::new(None, depth);
        format.depth_compare = if reversed { wgpu::CompareFunction::Greater } else { wgpu::CompareFunction::Less };
        let (mut casting, from_sun) =
            (PassSetup::new(&device, &rig.gpu.queue, format), View { view_projection: sun, ..main });
        casting.set_view(&from_sun);
        let map = attachment(&device, "map", [256; 2], depth, 1, wgpu::TextureUsages::TEXTURE_BINDING);

        let mut encoder = device.create_command_encoder(&Default::default());
        rig.gardens.prepare_views(&mut encoder, &[main, from_sun], &[at_rest(&garden)], Time(0)).unwrap();
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &map.create_view(&Default::default()),
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(f32::from(!reversed)),
                    store: wgpu::StoreOp::Store,
                }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        rig.gardens.draw_view(1, &mut pass, &casting);
        drop(pass);
        let layers = array_view(&map);
        rig.pass
            .set_shadows(Some(ShadowMaps { reversed_depth: reversed, ..ShadowMaps::new(&layers, &[sun]) }))
            .unwrap();
        let picture = rig.finish(encoder, 0, &main);
        let [shaded, open] = [-2.0, 2.0].map(|x| picture.at(camera, [x, 0.85, 0.1])[1]);
        assert!(shaded > 0 && shaded < open - 30, "{shaded} and {open}, reversed: {reversed}");
        assert!(rig.pass.set_shadows(Some(ShadowMaps::new(&layers, &[sun; 5]))).is_err());
    }
}

#[test]
fn a_cross_fade_spreads_a_change_of_level_over_many_small_steps() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let garden = garden_of(bush(GREEN, 40), [Transform { scale: Vec3::splat(2.0), ..Transform::IDENTITY }]);
    // The impostor takes over at a detail of 0.607.
    let [popping, fading] = [false, true].map(|cross_fade| {
        rig.gardens.settings.cross_fade = cross_fade;
        let draw = |step: u8| {
            rig.gardens.settings.detail = 0.595 + 0.008 * f32::from(step);
            let picture = rig.draw(&facing(3.0), &[at_rest(&garden)], Time(0));
            assert_eq!(rig.gardens.stats().plants_drawn, 1);
            picture
        };
        let pictures: Vec<_> = (0..16).map(draw).collect();
        pictures.windows(2).map(|pair| pair[0].differences(&pair[1])).max().unwrap()
    });
    assert!(popping > 500 && fading < popping / 5, "{fading} and {popping} pixels in the worst step");
}

#[test]
fn each_mesh_can_have_its_own_draw_distance() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let mut berry = bush(RED, 6);
    berry.name = "berry".into();
    let gardens = [garden_of(bush(GREEN, 8), [Transform::at(Vec3::X)]), garden_of(berry, [Transform::at(-Vec3::X)])];
    let shown = [f32::INFINITY, 5.0, 9.0].map(|metres| {
        rig.gardens.set_draw_distance("berry", metres);
        let picture = rig.draw(&facing(6.0), &gardens.each_ref().map(at_rest), Time(0));
        [picture.count(is_green) > 0, picture.count(is_red) > 0]
    });
    assert_eq!(shown, [[true, true], [true, false], [true, true]]);
}

#[test]
fn thin_needles_keep_their_coverage_in_the_smaller_mipmaps() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let gardens =
        [card(256, |x, _| x % 8 == 0), card(256, |_, _| true)].map(|card| garden_of(card, [Transform::IDENTITY]));
    for distance in [2.0, 4.0, 9.0, 14.0] {
        let [needles, whole] =
            gardens.each_ref().map(|it| rig.draw(&facing(distance), &[at_rest(it)], Time(0)).covered());
        let share = needles as f32 / whole as f32;
        assert!((0.07..0.19).contains(&share), "they cover {share} at {distance} m, for an eighth");
    }
}

#[test]
fn a_texture_repeats_mirrors_or_is_clamped_as_its_sampler_says() {
    let Some(mut rig) = gpu().map(Rig::new) else { return };
    let [repeated, mirrored, clamped] = [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp].map(|wrap| {
        let mut card = card(16, |x, _| x < 8);
        card.uvs.iter_mut().for_each(|uv| uv.x *= 1.75);
        card.parts[0].material.sampler.wrap = [wrap, Wrap::Repeat];
        rig.draw(&facing(3.0), &[at_rest(&garden_of(card, [Transform::IDENTITY]))], Time(0)).covered() as f32
    });
    let shares = Vec2::new(repeated, mirrored) / clamped;
    assert!(shares.abs_diff_eq(Vec2::new(2.0, 1.5), 0.15), "{shares}");
}

#[test]
fn under_multisampling_the_edge_of_a_cut_out_is_smooth() {
    let Some(gpu) = gpu() else { return };
    let garden = garden_of(card(16, |x, y| (x as f32 - 7.5).hypot(y as f32 - 7.5) < 6.0), [Transform::IDENTITY]);
    let [hard, smooth] = [1, 4].map(|samples| {
        let mut format = PassFormat::new(Some(Offscreen::FORMAT), wgpu::TextureFormat::Depth32Float);
        (format.samples, format.depth_compare) = (samples, wgpu::CompareFunction::Greater);
        let picture = Rig::with_format(gpu.clone(), format).draw(&facing(3.0), &[at_rest(&garden)], Time(0));
        let full = picture.0.iter().map(|pixel| pixel[1]).max().unwrap();
        picture.count(|pixel| (1..full / 5 * 4).contains(&pixel[1]))
    });
    assert!(hard == 0 && smooth > 60, "{hard} and {smooth} pixels are partly covered");
}

#[test]
fn a_far_tree_casts_a_shadow_and_another_map_compiles_no_pipeline() {
    let Some(mut studio) = gpu().map(Studio::new) else { return };
    let tree = garden_of(bush(GREEN, 8), [hemiola_foliage::Transform::IDENTITY]);
    let place = Mat4::from_translation(Vec3::new(0.0, 20.0, -260.0)) * Mat4::from_scale(Vec3::splat(40.0));
    let hosts = [PosedHost::new(&tree, place, &[])];
    let mut frame = Frame::new(camera([0.0, 70.0, 0.0], [0.0, 0.0, -260.0]));
    (frame.hosts, frame.quality, frame.atmosphere.to_sun) = (&hosts, Quality::HIGH, Vec3::new(1.0, 1.0, 0.0));
    let compiled = [0.5, 0.6].map(|grey| {
        studio.renderer.clear_scene();
        let colors = vec![[grey; 3]; 81];
        studio.renderer.set_terrain(Terrain::new(Vec2::splat(-400.0), 100.0, 9, &[0.0; 81], &colors)).unwrap();
        let picture = studio.draw(&frame);
        let [shaded, open] = [-38.0, 38.0].map(|x| picture.at(frame.camera, [x, 0.0, -260.0])[0]);
        assert!(shaded < open - 20, "{shaded} and {open}");
        studio.renderer.stats().pipelines_compiled
    });
    assert!(compiled[0] > 0 && compiled[0] == compiled[1]);
}
