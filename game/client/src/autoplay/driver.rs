//! The autoplayer at the player's controls.

use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};
use groveback_sim::{Game, Input};
use hemiola_autoplay::Autoplayer;
use hemiola_render::Gpu;
use hemiola_trace::{MemoryTag, Stat};

use super::{
    errands::Errands,
    faults::Faults,
    film::Film,
    ground::{Ground, Range},
    options::Arguments,
};
use crate::{ending::Mode, error::Error, output::Picture, pilot::Pilot, session::Session};

/// Decides between frames, so that a frame's measured time holds none of its thinking.
pub struct Driver {
    pub autoplayer: Autoplayer,
    /// Whether the game got as far as playing.
    pub has_begun: bool,
    errands: Errands,
    faults: Faults,
    range: Range,
    /// The present map's errors and failed scripts.
    troubles: Stat,
    /// The next frame's input, or `None` to stop.
    next: Option<Input>,
    step: Option<Duration>,
    seconds: f64,
    last_frame: Duration,
    /// The way that the camera faces, on the ground.
    facing: Vec2,
    film: Option<Film>,
    picture: Option<Picture>,
    /// Whether the frame before this one was read back.
    was_pictured: bool,
    memory: MemoryTag,
}

impl Driver {
    pub fn new(autoplayer: Autoplayer, arguments: &Arguments) -> Self {
        Self {
            autoplayer,
            has_begun: false,
            errands: Errands::new(arguments.game.content.seed),
            faults: Faults::new(&arguments.inject),
            range: Range::new(arguments.game.map.is_some()),
            troubles: Stat::counter("autoplay/map troubles"),
            next: None,
            step: arguments.step_ms.map(Duration::from_millis),
            seconds: 0.0,
            last_frame: Duration::ZERO,
            facing: Vec2::Y,
            film: None,
            picture: None,
            was_pictured: false,
            memory: MemoryTag::new("autoplay"),
        }
    }

    fn plan(&mut self, game: &Game, step: Duration) {
        self.next = self.autoplayer.steer(&mut Ground { game, range: &mut self.range }).map(|steering| {
            let mut input = Input { movement: steering.direction, run: true, jump: steering.jump, ..Input::default() };
            input.travel = self.range.journey.take();
            self.errands.run(game, self.seconds, &mut input);
            (input.eye, input.look) = self.follow(game, input.movement, step.as_secs_f32());
            input
        });
    }

    /// A camera above and behind the player. It turns slowly, because the player's route winds.
    fn follow(&mut self, game: &Game, movement: Vec2, seconds: f32) -> (Vec3, Vec3) {
        if movement != Vec2::ZERO {
            self.facing =
                Vec2::from_angle(self.facing.angle_to(movement) * (0.8 * seconds).min(1.0)).rotate(self.facing);
            self.facing = self.facing.normalize_or(Vec2::Y);
        }
        let head = game.player().position + Vec3::Y * 3.5;
        let behind = head.xz() - self.facing * 14.0;
        let eye = Vec3::new(behind.x, head.y.max(game.terrain().height(behind.x, behind.y)) + 4.0, behind.y);
        (eye, (head - eye).normalize())
    }
}

impl Pilot for Driver {
    fn begin(&mut self, session: &Session, mode: Mode, gpu: Option<&Gpu>) {
        let (game, config) = (&session.game, session.game.config());
        let mut about = format!("{} × {}, {}, {}", config.scene, config.scale, config.strategy, mode.name());
        about.extend(gpu.map(|gpu| format!(" on {}", gpu.name())));
        about.extend(game.net().map(|_| ", connected"));
        self.autoplayer.set_about(&about);
        self.autoplayer.set_seed(config.seed);
        self.autoplayer.set_real_time(mode == Mode::Window || game.net().is_some());
        self.facing = Vec2::new(game.player().heading.sin(), game.player().heading.cos());
        self.has_begun = true;
        self.range.survey(game);
        self.plan(game, Duration::ZERO);
    }

    fn step(&self) -> Option<Duration> {
        self.step
    }

    fn steer(&mut self, _session: &mut Session) -> Option<Input> {
        self.next.inspect(|_| self.faults.strike(self.seconds, self.last_frame))
    }

    fn wants_picture(&self) -> bool {
        // In the frame of a journey, the camera is still on the last map.
        self.autoplayer.wants_picture() && self.next.is_none_or(|input| input.travel.is_none())
    }

    fn take_picture(&mut self, gpu: &Gpu, frame: &wgpu::Texture) -> Result<(), Error> {
        let _memory = self.memory.enter();
        self.film = self.film.take().filter(|film| film.fits(frame)).or_else(|| Film::new(gpu, frame));
        self.picture = self.film.as_ref().map(|film| film.take(gpu, frame)).transpose()?;
        Ok(())
    }

    fn review(&mut self, session: &mut Session, step: Duration, work: Duration) {
        let game = &session.game;
        self.troubles.set(game.map_troubles().len() as f64);
        // The game counts a longer frame as this long.
        let step = step.min(Duration::from_millis(250));
        (self.seconds, self.last_frame) = (self.seconds + step.as_secs_f64(), work);
        if self.was_pictured {
            self.autoplayer.count_gpu_time(session.gpu_time.unwrap_or_default());
        }
        self.was_pictured = self.picture.is_some();
        self.autoplayer.end_frame(&Ground { game, range: &mut self.range }, step, work);
        if let Some(Picture { size, rgba }) = self.picture.take() {
            self.autoplayer.add_picture(size, &rgba);
        }
        self.plan(game, step);
    }
}
