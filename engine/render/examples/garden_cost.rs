//! Measures what gardens cost the CPU and the bus each frame: with 400 and with 4,000 plants on each of the same
//! 250 animated hosts, and with 1,600 and 16,000 on each of the same 576 tiles of ground. They take turns, frame by frame.
//!
//! `cargo run --release -p hemiola-render --example garden_cost`

use std::error::Error;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use glam::{Mat4, Vec2, Vec3};
use hdrhistogram::Histogram;
use hemiola_foliage::{Garden, Ground, Host, Joint, Mesh, Preset, Skeleton, Skin, Time, Transform};
use hemiola_render::{Camera, GardenRenderer, Gpu, PosedHost, View};

const HOSTS: u16 = 250;
const JOINTS: u16 = 12;
const WARM_UP: u16 = 20;
const FRAMES: u16 = 600;

fn strip() -> Result<Host, Box<dyn Error>> {
    let mut back = Mesh::new("back");
    for joint in 0..JOINTS {
        back.positions.extend([-6.0, 6.0].map(|z| Vec3::new(f32::from(joint) * 2.0, 0.0, z)));
        back.skins.extend([Skin::rigid(joint); 2]);
    }
    back.indices = (0..u32::from(JOINTS) - 1).flat_map(|quad| [0, 1, 2, 2, 1, 3].map(|i| 2 * quad + i)).collect();
    let joint = |index| Joint::new(format!("joint {index}"), None, Transform::IDENTITY);

    Ok(Host::new(back, Skeleton::new((0..JOINTS).map(joint).collect())?, Vec::new())?)
}

/// Plants on a host, or with none on a tile of 16 m.
fn preset(plants: u16, host: Option<Host>) -> Result<Arc<Preset>, Box<dyn Error>> {
    let mut layout = Preset::builder("spires");
    let (corner, size, height) = match host {
        Some(_) => (Vec3::Z * -6.0, Vec3::new(22.0, 0.0, 12.0), 1.0),
        None => (Vec3::ZERO, Vec3::new(16.0, 0.0, 16.0), 0.2),
    };
    host.map(|host| layout.host(host));
    let kind = layout.kind("wood", 10.0, 10.0);
    let species = [0.3, 0.5, 0.8, 1.2, 2.0, 3.0].map(|share| share * height).map(|height| {
        let mut mesh = Mesh::new("spire");
        let rim = |step: u8| Mat4::from_rotation_y(f32::from(step) * 0.785).transform_point3(Vec3::X * height * 0.3);
        (0..8).for_each(|step| mesh.push_triangle([rim(step), rim(step + 1), Vec3::Y * height], [0.1, 0.4, 0.1, 1.0]));
        layout.species(mesh)
    });
    for index in 0..plants {
        let spread = |step: f32| (f32::from(index) * step).fract();
        let place = corner + Vec3::new(spread(0.7549), 0.0, spread(0.5698)) * size;
        layout.plant(species[usize::from(index) % species.len()], kind, Transform::at(place));
    }
    Ok(layout.build()?.into())
}

fn tiles(plants: u16) -> Result<Vec<Garden>, Box<dyn Error>> {
    let heights: Vec<f32> = (0..97 * 97_u16).map(|index| (f32::from(index % 97) * 0.3).sin()).collect();
    let mut ground = Ground::builder(Vec2::splat(300.0), 4.0, [97, 97], &heights);
    ground.tiles(16.0, [preset(plants, None)?]);
    Ok(ground.build()?.gardens())
}

struct Contender {
    gardens: Vec<Garden>,
    renderer: GardenRenderer,
    nanos: Histogram<u64>,
}

impl Contender {
    fn new(gpu: &Gpu, gardens: Vec<Garden>) -> Result<Self, Box<dyn Error>> {
        let mut renderer = GardenRenderer::new(gpu.device(), gpu.queue());
        renderer.settings.density = 0.25;
        Ok(Self { gardens, renderer, nanos: Histogram::new(3)? })
    }

    /// Times all that gardens ask of the calling thread before the submission. They need no other update.
    fn frame(&mut self, gpu: &Gpu, frame: u16) -> Result<(), Box<dyn Error>> {
        let seconds = f32::from(frame) / 60.0;
        let wave = |joint| Mat4::from_translation(Vec3::Y * (seconds + f32::from(joint)).sin());
        let joints: Vec<Mat4> = (0..JOINTS).map(wave).collect();
        let place = |host: u16| Vec3::new(f32::from(host % 16) * 60.0 + seconds, 0.0, f32::from(host / 16) * 60.0);
        let posed = |(host, garden)| PosedHost::new(garden, Mat4::from_translation(place(host)), &joints);
        let hosts: Vec<_> = (0..).zip(&self.gardens).map(posed).collect();
        let camera = Camera::new(Vec3::new(490.0, 15.0, 510.0), Vec3::new(490.0, 0.0, 400.0), 1.0);
        let view = View::new(camera.view_projection([1280, 720]), camera.eye, seconds);

        let start = Instant::now();
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        self.renderer.prepare(&mut encoder, &view, &hosts, Time::from_tick(frame.into(), 60))?;
        let commands = encoder.finish();
        if frame >= WARM_UP {
            self.nanos.record(start.elapsed().as_nanos() as u64)?;
        }
        gpu.queue().submit([commands]);
        Ok(gpu.wait()?)
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let gpu = Gpu::headless()?;
    let mut contenders = Vec::new();
    for plants in [400, 4000] {
        contenders.push(Contender::new(&gpu, vec![Garden::new(preset(plants, Some(strip()?))?); HOSTS.into()])?);
    }
    for plants in [1600, 16_000] {
        contenders.push(Contender::new(&gpu, tiles(plants)?)?);
    }
    for frame in 0..WARM_UP + FRAMES {
        contenders.iter_mut().try_for_each(|contender| contender.frame(&gpu, frame))?;
    }
    println!("{}, {FRAMES} frames", gpu.name());
    println!("   plants    drawn   p50 µs   p99 µs   max µs   upload bytes   draw calls   GPU bytes");
    for Contender { renderer, nanos, .. } in &mut contenders {
        let stats = renderer.stats();
        let [p50, p99, max] = [0.5, 0.99, 1.0].map(|quantile| nanos.value_at_quantile(quantile) as f64 / 1000.0);
        println!(
            "{:>9} {:>8} {p50:>8.0} {p99:>8.0} {max:>8.0} {:>14} {:>12} {:>11}",
            stats.plants + stats.ground_plants,
            stats.plants_drawn,
            stats.upload_bytes,
            stats.draw_calls,
            stats.gpu_bytes
        );
    }
    for (pair, place) in contenders.chunks(2).zip(["hosts", "the ground"]) {
        let [few, many] = [0, 1].map(|index| pair[index].nanos.value_at_quantile(0.5) as f64);
        println!("on {place}, ten times the plants take {:.2} times the median CPU time", many / few);
    }
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
