//! Drawing the game: the [`layout`] and the [`painter`] that the frame's drawing jobs call, and the GPU behind them.

mod layout;
mod painter;
mod viewpoint;

use std::time::Duration;

use groveback_sim::{DrawnFrame, Game, Layout as _, Painter as _};
use hemiola_render::{Gpu, Offscreen, Quality, Stats};
use hemiola_trace::{MemoryTag, Stat, zone};
use web_time::Instant;

use crate::{
    error::Error,
    governor::{Governor, Load},
    options::{Options, QualityChoice},
    output::Picture,
    session::Session,
    ui::Panels,
};
pub use layout::Layout;
use painter::Painter;
pub use viewpoint::Viewpoint;

pub struct Stage {
    frame: DrawnFrame<Painter>,
    gpu: Gpu,
    format: wgpu::TextureFormat,
    frames_in_flight: usize,
    /// How long the last [`draw`](Self::draw) waited for the GPU.
    held_up: Duration,
    /// A wait for the GPU that took place between frames, and has not been counted.
    waited_outside: Duration,
    /// `None` until a frame has been drawn.
    stats: Option<Stats>,
    level_changes: u32,
    level_stat: Stat,
    governor: Option<Governor>,
}

impl Stage {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat, options: &Options, session: &Session) -> Result<Self, Error> {
        let _memory = MemoryTag::new("client/stage").enter();
        let level = starting_level(options, gpu);
        // A level that followed the machine's speed would make a deterministic run's pictures differ.
        let adaptive = options.quality == QualityChoice::Auto && !options.deterministic;
        let mut painter = gpu.guard(|| Painter::new(gpu, format, session.game.view(), !options.no_cull))??;
        let layout = Layout::new(&mut painter.renderer, session.game.view(), level, options.tick_view)?;
        painter.markers = options.tick_view;
        Ok(Self {
            frame: DrawnFrame::new(layout, painter),
            gpu: gpu.clone(),
            format,
            frames_in_flight: options.frames_in_flight.into(),
            held_up: Duration::ZERO,
            waited_outside: Duration::ZERO,
            stats: None,
            level_changes: 0,
            level_stat: Stat::counter("frame/quality level"),
            governor: adaptive.then(|| Governor::new(session.frame_time(), level)),
        })
    }

    /// Lends the frame's graph to `step`, which runs it. With no `target` the renderer only keeps up with the game.
    pub fn draw(
        &mut self,
        target: Option<&wgpu::TextureView>,
        step: impl FnOnce(&mut DrawnFrame<Painter>),
    ) -> Result<(), Error> {
        if self.frame.painter.markers != self.frame.layout.tick_view {
            self.frame.painter.markers = self.frame.layout.tick_view;
            self.frame.resend_animals();
        }
        (self.frame.layout.is_drawn, self.frame.painter.target) = (target.is_some(), target.cloned());
        step(&mut self.frame);
        self.held_up = Duration::ZERO;
        if self.frame.painter.commands.is_some() {
            self.held_up = self.wait_until_behind_by(0)?;
            self.frame.painter.submit();
        }
        // A surface cannot be configured again while a view of its texture is left.
        self.frame.painter.target = None;
        self.frame.painter.failure.take().map_or(Ok(()), Err)
    }

    /// The part of the last [`draw`](Self::draw) that was a wait for the GPU.
    pub fn held_up(&self) -> Duration {
        self.held_up
    }

    /// Waits until the GPU is no further behind than `--frames-in-flight` allows, and returns how long that took.
    pub fn catch_up(&mut self) -> Result<Duration, Error> {
        // The first frame is waited for, so that every frame has the GPU's counters.
        let waited = self.wait_until_behind_by(if self.stats.is_some() { self.frames_in_flight - 1 } else { 0 })?;
        self.stats = Some(self.frame.painter.renderer.stats());
        Ok(waited + std::mem::take(&mut self.waited_outside))
    }

    /// For a platform that does the waiting itself: it has held the next frame back for this long.
    #[allow(dead_code, reason = "only a browser does")]
    pub fn note_wait(&mut self, wait: Duration) {
        self.waited_outside = wait;
    }

    fn wait_until_behind_by(&mut self, frames: usize) -> Result<Duration, Error> {
        let (_zone, start) = (zone!("wait for the GPU"), Instant::now());
        let submitted = &mut self.frame.painter.submitted;
        let due = submitted.drain(..submitted.len().saturating_sub(frames)).next_back();
        let poll = due.map_or(wgpu::PollType::Poll, |index| wgpu::PollType::Wait {
            submission_index: Some(index),
            timeout: None,
        });
        self.gpu.poll(poll)?;
        Ok(start.elapsed())
    }

    /// Draws the last frame again at any size, and reads it back.
    pub fn photograph(&mut self, game: &Game, size: [u32; 2]) -> Result<Picture, Error> {
        self.gpu.check()?;
        let target = Offscreen::new(&self.gpu, size, self.format)?;
        self.draw(Some(target.view()), |DrawnFrame { layout, painter, .. }| {
            layout.place_actors(game.view(), game.actors());
            layout.place_props(game.view());
            painter.encode(game.view(), layout);
            painter.submit();
        })?;
        Ok(Picture { size, rgba: target.read()? })
    }

    /// How long the GPU took over the latest frame that has been timed, unless a timestamp is missing.
    pub fn gpu_time(&self) -> Option<Duration> {
        self.stats().gpu_time()
    }

    /// Lets `--quality auto` react to a frame that took the game thread `cpu`, and made it wait for the GPU.
    pub fn adapt(&mut self, cpu: Duration, waited: Duration) {
        let load = Load { cpu, gpu: self.gpu_time(), waited, shares_cores: self.gpu.is_software() };
        let level = &mut self.frame.layout.level;
        if let Some(governor) = &mut self.governor {
            // Until the renderer is ready for the governor's level, frames say nothing about that level.
            if governor.level() == *level {
                governor.observe(load.work());
            }
            if governor.level() != *level && self.frame.painter.renderer.prepare_quality(&Quality::at(governor.level()))
            {
                self.level_changes += 1;
                *level = governor.level();
            }
        }
        self.level_stat.set(f64::from(*level));
    }

    /// Draws at the best quality from now on, whatever it costs.
    pub fn spare_no_cost(&mut self) {
        (self.frame.layout.level, self.governor) = (1.0, None);
    }

    pub fn layout(&self) -> &Layout {
        &self.frame.layout
    }

    pub fn layout_mut(&mut self) -> &mut Layout {
        &mut self.frame.layout
    }

    /// What is painted over the scene.
    pub fn panels(&mut self) -> &mut Panels {
        self.frame.painter.panels.get_or_insert_with(|| Panels::new(&self.gpu, self.format))
    }

    /// The last frame's jobs, in Graphviz's language.
    pub fn graph(&self) -> String {
        self.frame.graph().to_dot()
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The place on the renderer's quality ladder, from 0 to 1.
    pub fn level(&self) -> f32 {
        self.frame.layout.level
    }

    pub fn level_changes(&self) -> u32 {
        self.level_changes
    }

    pub fn stats(&self) -> Stats {
        self.stats.unwrap_or_default()
    }
}

fn starting_level(options: &Options, gpu: &Gpu) -> f32 {
    let [width, height] = options.size.0;
    match options.quality {
        QualityChoice::Auto if gpu.is_software() && width * height > 800 * 450 => 0.06,
        QualityChoice::Auto if gpu.is_software() => 0.26,
        QualityChoice::Low => 0.4,
        QualityChoice::Auto | QualityChoice::Medium => 0.7,
        QualityChoice::High => 1.0,
    }
}
