//! Draws a garden and a ground inside a renderer that Hemiola knows nothing about: its own device, pass, formats, depth
//! convention, sample count, shader and joint matrices. The numbered comments mark all that gardens add.
//!
//! `cargo run -p hemiola-render --example own_renderer -- [PICTURE.png [FILE.ground]]`

mod content;
mod own;

use std::error::Error;
use std::process::ExitCode;

use glam::camera::rh::{proj::directx, view::look_at_mat4};
use glam::{Mat4, Vec2, Vec3, Vec3Swizzles};
use hemiola_files::{Format, Output};
use hemiola_foliage::{Garden, GroundPlan, Time};
use hemiola_render::{GardenRenderer, PassFormat, PassSetup, PosedHost, View};

const SIZE: wgpu::Extent3d = wgpu::Extent3d { width: 960, height: 540, depth_or_array_layers: 1 };
const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth24Plus;
const SAMPLES: u32 = 4;

fn main() -> ExitCode {
    let path = std::env::args().nth(1).unwrap_or_else(|| "own_renderer.png".into());
    match run(&path, std::env::args().nth(2)) {
        Ok(plants) => println!("drew {plants} plants into {path}"),
        Err(error) => {
            eprintln!("cannot draw {path}: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn run(path: &str, ground_file: Option<String>) -> Result<u32, Box<dyn Error>> {
    let plan = match ground_file {
        Some(file) => GroundPlan::from_bytes(&std::fs::read(&file).map_err(|error| format!("{file}: {error}"))?)?,
        None => content::valley(),
    };
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let [picture, samples, depth] = [(COLOR, 1), (COLOR, SAMPLES), (DEPTH, SAMPLES)].map(|(format, sample_count)| {
        let copied = if sample_count == 1 { wgpu::TextureUsages::COPY_SRC } else { wgpu::TextureUsages::empty() };
        device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: SIZE,
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | copied,
            view_formats: &[],
        })
    });

    // 1. Once: the plants, a renderer, and a description of each pass that gardens appear in.
    let garden = Garden::new(content::preset()?.into());
    let ground = plan.builder()?.build()?;
    let tiles = ground.gardens();
    let mut gardens = GardenRenderer::new(&device, &queue);
    let mut format = PassFormat::new(Some(COLOR), DEPTH);
    format.samples = SAMPLES;
    let mut main_pass = PassSetup::new(&device, &queue, format);

    let (seconds, lift) = (2.0, Vec3::Y * (ground.height(Vec2::ZERO) + 2.5));
    let eye = lift + Vec3::new(5.0, 4.0, 13.0);
    let view_projection =
        directx::perspective(0.9, 16.0 / 9.0, 0.5, 400.0) * look_at_mat4(eye, lift + Vec3::ONE, Vec3::Y);
    let joints = content::pose(seconds).map(|joint| Mat4::from_translation(lift) * joint);
    let mut encoder = device.create_command_encoder(&Default::default());

    // 2. Each frame, before the passes: the view, the hosts, and the tiles around the camera.
    let view = View::new(view_projection, eye, seconds);
    let mut hosts = vec![PosedHost::new(&garden, Mat4::IDENTITY, &joints)];
    hosts.extend(ground.tiles_in(eye.xz() - 300.0, eye.xz() + 300.0).map(|id| PosedHost::tile(&tiles[id.0 as usize])));
    gardens.prepare(&mut encoder, &view, &hosts, Time(2000))?;
    main_pass.set_view(&view);

    let sky = wgpu::LoadOp::Clear(wgpu::Color { r: 0.55, g: 0.7, b: 0.85, a: 1.0 });
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &samples.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: Some(&picture.create_view(&Default::default())),
            ops: wgpu::Operations { load: sky, store: wgpu::StoreOp::Discard },
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth.create_view(&Default::default()),
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Discard }),
            stencil_ops: None,
        }),
        ..Default::default()
    });
    own::draw(&device, &mut pass, view_projection, &joints, &ground);

    // 3. Within the pass.
    gardens.draw(&mut pass, &main_pass);

    drop(pass);
    queue.submit([encoder.finish()]);
    save(&device, &queue, &picture, path)?;
    Ok(gardens.stats().plants_drawn)
}

fn save(device: &wgpu::Device, queue: &wgpu::Queue, picture: &wgpu::Texture, path: &str) -> Result<(), Box<dyn Error>> {
    let buffer = &device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: u64::from(SIZE.width * SIZE.height * 4),
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(SIZE.width * 4), rows_per_image: None };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(picture.as_image_copy(), wgpu::TexelCopyBufferInfo { buffer, layout }, SIZE);
    encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., drop);
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely())?;

    let mut bytes = Vec::new();
    let mut png = png::Encoder::new(&mut bytes, SIZE.width, SIZE.height);
    png.set_color(png::ColorType::Rgba);
    png.add_text_chunk("Software".into(), "own_renderer".into())?;
    png.write_header()?.write_image_data(&buffer.get_mapped_range(..)?)?;
    let own = Format::new("a picture of this example", |head| head.windows(12).any(|word| word == b"own_renderer"));
    Ok(Output::claim(path.as_ref(), own, false)?.save(&bytes)?)
}
