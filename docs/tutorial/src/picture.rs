//! Step 3: drawing. With a window, its surface takes the place of the `Offscreen`.

use std::error::Error;
use std::path::Path;

use hemiola_files::{Format, Output};
use hemiola_foliage::glam::{Mat4, Vec3, vec3};
use hemiola_foliage::{Mesh, Time};
use hemiola_render::{Animal, Camera, CrowdId, Frame, Gait, Gpu, Offscreen, PosedHost, Renderer};
use hemiola_tick::Views;

use crate::bees::Bee;
use crate::creature::Creature;

/// The program replaces no file but a picture of its own.
const PICTURE: Format = Format::new("a picture of the bees", |head| head.windows(9).any(|word| word == b"beekeeper"));
const SIZE: [u32; 2] = [480, 270];

pub struct Picture {
    gpu: Gpu,
    pub renderer: Renderer,
    target: Offscreen,
    crowd: CrowdId,
}

impl Picture {
    pub fn new() -> Result<Self, Box<dyn Error>> {
        let gpu = Gpu::headless()?;
        let mut renderer = Renderer::new(gpu.device(), gpu.queue(), Offscreen::FORMAT);
        let mut bee = Mesh::new("bee");
        let (nose, left, right) = (vec3(0.0, 0.0, 0.1), vec3(0.1, 0.08, -0.1), vec3(-0.1, 0.08, -0.1));
        for corners in [[nose, left, right], [nose, right, left]] {
            bee.push_triangle(corners, [1.0, 0.7, 0.05, 1.0]);
        }
        let crowd = renderer.add_crowd(&bee, Gait::Fly)?;
        Ok(Self { target: Offscreen::new(&gpu, SIZE, Offscreen::FORMAT)?, gpu, renderer, crowd })
    }

    pub fn draw(
        &mut self,
        camera: Camera,
        now: Time,
        creature: &Creature,
        bees: &Views<Bee>,
    ) -> Result<(), Box<dyn Error>> {
        let time = now.0 as f32 / 1000.0;
        // The shader moves each bee on from its last tick.
        for &slot in bees.changed() {
            let Bee { position, velocity, time } = bees.as_slice()[slot as usize];
            self.renderer.update_animal(self.crowd, slot, Animal::new(position, velocity, time));
        }
        let host = PosedHost::new(&creature.garden, Mat4::IDENTITY, &creature.joints);
        for spawn in creature.debris.spawns() {
            self.renderer.spawn_debris(&host, spawn, 0.0, time);
        }
        let hosts = [host];
        let mut frame = Frame::new(camera);
        frame.time = time;
        frame.now = now;
        frame.hosts = &hosts;
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        self.renderer.render(&mut encoder, self.target.view(), &frame)?;
        self.gpu.queue().submit([encoder.finish()]);
        Ok(self.gpu.wait()?)
    }

    pub fn save(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, SIZE[0], SIZE[1]);
        encoder.set_color(png::ColorType::Rgba);
        encoder.add_text_chunk("Software".into(), "beekeeper".into())?;
        encoder.write_header()?.write_image_data(&self.target.read()?)?;
        Ok(Output::claim(path, PICTURE, false)?.save(&bytes)?)
    }
}

/// Looks at a creature from its side.
pub fn camera(creature: &Creature) -> Camera {
    let bounds = creature.host.bounds();
    let target = bounds.center() + Vec3::Y * 0.2 * bounds.radius();
    Camera::new(target + vec3(1.7, 0.6, 1.0) * bounds.radius(), target, 0.8)
}
