//! Gardens in someone else's renderer: their device, formats, depth convention and sample count.

use crate::{Gpu, PassFormat, View};
use glam::Vec3;
use glam::camera::rh::{proj::directx, view::look_at_mat4};
use hemiola_foliage::{Garden, Time, Transform};
use wgpu::TextureFormat::{Bgra8Unorm, Depth24PlusStencil8, Rgba8UnormSrgb};

use super::content::{garden_of, meadow, tree};
use super::plants::fell;
use super::rig::{Picture, Rig, SIZE, at_rest, camera, gpu, gpu_with, view};

/// Plants at every level of detail, a textured one, and debris.
fn show(mut rig: Rig, view: &View) -> Picture {
    (rig.gardens.settings.detail, rig.gardens.settings.cross_fade) = (1.5, true);
    let mut felled = Garden::new(meadow(5, 8.0));
    fell(&mut rig, &mut felled, 0.0, view.time - 0.3);
    let gardens = [Garden::new(meadow(14, 20.0)), garden_of(tree(), [Transform::at(Vec3::Z * 5.0)]), felled];
    let picture = rig.draw(view, &gardens.each_ref().map(at_rest), Time(0));
    assert!(picture.covered() > 3000 && rig.gardens.stats().debris_drawn > 10);
    picture
}

fn usual_view() -> View {
    view(camera([0.0, 3.0, 11.0], [0.0; 3]), 1.0)
}

#[test]
fn a_device_with_no_features_and_default_limits_draws_the_same_picture() {
    let Some((capable, mut plain)) = gpu().zip(gpu_with(wgpu::Features::empty())) else { return };
    assert!(capable.device.features().intersects(Gpu::OPTIONAL_FEATURES));
    // A default instance also validates indirect draws, and a default device panics on any error.
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    plain.adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    (plain.device, plain.queue) = pollster::block_on(plain.adapter.request_device(&Default::default())).unwrap();
    assert!(!plain.device.features().intersects(Gpu::OPTIONAL_FEATURES));
    assert!(show(Rig::new(plain), &usual_view()).differences(&show(Rig::new(capable), &usual_view())) < 5);
}

#[test]
fn other_formats_depth_conventions_and_sample_counts_give_the_same_picture() {
    let Some(gpu) = gpu() else { return };
    let reference = show(Rig::new(gpu.clone()), &usual_view());

    let mut forward = usual_view();
    let projection = directx::perspective(1.0, SIZE[0] as f32 / SIZE[1] as f32, 0.5, 100.0);
    forward.view_projection = projection * look_at_mat4(forward.eye, Vec3::ZERO, Vec3::Y);
    let format = PassFormat::new(Some(Bgra8Unorm), Depth24PlusStencil8);
    assert!(show(Rig::with_format(gpu.clone(), format), &forward).differences(&reference) < 20);

    let mut format = PassFormat::new(Some(Rgba8UnormSrgb), Depth24PlusStencil8);
    format.samples = 4;
    let smooth = show(Rig::with_format(gpu, format), &forward);
    // Edges are partly covered, so more pixels are touched; none of the original ones is missed by much.
    assert!(smooth.covered() > reference.covered() + 200);
    let missed = smooth.0.iter().zip(&reference.0).filter(|(new, old)| **new == [0; 3] && **old != [0; 3]);
    assert!(missed.count() < 50);
}

#[test]
fn gardens_too_large_for_the_device_are_refused_and_the_renderer_goes_on() {
    let Some(mut gpu) = gpu() else { return };
    let required_limits = wgpu::Limits { max_storage_buffer_binding_size: 1 << 20, ..Default::default() };
    gpu.adapter = pollster::block_on(Gpu::instance().request_adapter(&Default::default())).unwrap();
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    (gpu.device, gpu.queue) = pollster::block_on(gpu.adapter.request_device(&descriptor)).unwrap();
    let mut rig = Rig::new(gpu);

    let (huge, small) = (Garden::new(meadow(130, 20.0)), Garden::new(meadow(30, 20.0)));
    let mut built_on = small.clone();
    built_on.build(hemiola_foliage::Volume::sphere(Vec3::ZERO, 2.0), 0, Time(0), &mut Vec::new()).unwrap();
    let many = vec![built_on; 500];
    for (hosts, cause) in
        [(vec![at_rest(&huge)], "16900 plants"), (many.iter().map(at_rest).collect(), "bytes of gardens")]
    {
        let mut encoder = rig.gpu.device.create_command_encoder(&Default::default());
        let error = rig.gardens.prepare(&mut encoder, &usual_view(), &hosts, Time(0)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(rig.draw(&usual_view(), &[at_rest(&small)], Time(0)).covered() > 3000);
}
