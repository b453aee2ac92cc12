//! The game in a window: its events, and one frame. The platform says when a frame is due.

mod camera;
mod controls;
mod screen;

use web_time::Instant;
use winit::{event::WindowEvent, window::Fullscreen};

use crate::{
    console::tell,
    error::Error,
    options::{Fault, Options},
    pacer::{Pacer, frame_rate},
    pilot::Pilot,
    session::Session,
    stage::Stage,
    ui::Interface,
};
pub use camera::OrbitCamera;
pub use controls::Controls;
pub use screen::Screen;

/// The frame in which `--rehearse` strikes.
const FAULT_FRAME: u64 = 10;

pub struct OpenWindow {
    pub stage: Stage,
    interface: Interface,
    pub controls: Controls,
    pub pacer: Pacer,
    pub screen: Screen,
}

impl OpenWindow {
    pub fn new(screen: Screen, options: &Options, session: &mut Session, by_hand: bool) -> Result<Self, Error> {
        if by_hand {
            session.start_saving(options)?;
        }
        session.game.set_target_fps(frame_rate(options.target_fps, screen.display()));
        let stage = Stage::new(screen.gpu(), screen.format(), options, session)?;
        let interface = Interface::new(screen.window(), screen.gpu(), session.frame_time());
        tell!("Playing in a window, on {}. F1 shows the controls; Ctrl+Q quits.", screen.gpu().name());
        let controls = Controls::new(&session.game, options);
        Ok(Self { stage, interface, controls, pacer: Pacer::new(session.frame_time(), Instant::now()), screen })
    }

    pub fn notice(&mut self, event: &WindowEvent) {
        self.screen.notice(event);
        let for_panel = self.interface.notice(self.screen.window(), event);
        let was_full = self.controls.full_screen;
        self.controls.notice(event, for_panel, self.screen.window().scale_factor() as f32);
        if self.controls.full_screen != was_full {
            self.screen.window().set_fullscreen((!was_full).then_some(Fullscreen::Borderless(None)));
        }
    }

    pub fn frame(
        &mut self,
        options: &Options,
        session: &mut Session,
        pilot: &mut Option<&mut dyn Pilot>,
    ) -> Result<(), Error> {
        let elapsed = self.pacer.begin(Instant::now());
        match options.rehearse.filter(|_| session.log.frames == FAULT_FRAME) {
            Some(Fault::LostSurface) => self.screen.lose_surface(),
            Some(Fault::LostDevice) => self.screen.lose_device()?,
            Some(Fault::BadSurface) | None => {}
        }
        // Waiting for the display is pacing, so the frame's own time starts after it.
        let target = self.screen.acquire()?;
        let start = Instant::now();
        let size = self.screen.size();

        if target.is_some() {
            self.interface.lay_out(self.screen.window(), session, &mut self.controls, &mut self.stage);
        }
        let mut input = self.controls.input(&mut session.game, elapsed, size);
        if let Some(pilot) = pilot {
            let Some(steered) = pilot.steer(session) else {
                self.controls.quit = true;
                return Ok(());
            };
            input = steered;
        }
        let layout = self.stage.layout_mut();
        layout.camera = pilot.is_none().then_some(self.controls.camera);
        (layout.preview, layout.tick_view) = (self.controls.preview(&session.game, size), self.controls.staleness_view);

        let was_connected = session.check_connection().is_ok();
        let view = target.as_ref().map(|target| target.texture.create_view(&Default::default()));
        session.step_and_draw(&input, elapsed, &mut self.stage, view.as_ref())?;
        let layout = self.stage.layout();
        (self.controls.camera, self.controls.viewpoint) =
            (layout.camera.unwrap_or(self.controls.camera), layout.viewpoint);
        session.keep_saving();
        self.pass_on_news(session);
        match session.check_connection() {
            Err(lost) if pilot.is_some() => return Err(lost),
            // A person reads it on screen, and closes the window when ready.
            Err(lost) if was_connected => tell!("warning: {lost}"),
            _ => {}
        }

        // Presenting may wait for the display too, and a pilot's picture is not the frame's work.
        let cpu = start.elapsed();
        if let Some(target) = target {
            if let Some(pilot) = pilot.as_mut().filter(|pilot| pilot.wants_picture()) {
                pilot.take_picture(self.screen.gpu(), &target.texture)?;
            }
            self.screen.present(target);
        }
        let work = session.end_frame(cpu, view.is_some().then_some(&mut self.stage))?;
        if view.is_some() {
            self.interface.note_frame(elapsed, work, &session.game);
        }
        pilot.iter_mut().for_each(|pilot| pilot.review(session, elapsed, work));
        Ok(())
    }

    fn pass_on_news(&mut self, session: &mut Session) {
        let mut news = std::mem::take(&mut self.controls.news);
        news.extend(session.game.events().iter().map(ToString::to_string));
        news.into_iter().for_each(|line| session.say(line));
        session.news.drain(..).for_each(|line| self.interface.announce(line));
    }
}
