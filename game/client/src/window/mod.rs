//! The game in a window: the event loop, and one paced frame.

mod camera;
mod controls;
mod screen;

use std::time::{Duration, Instant};

use hemiola_render::Offscreen;
use hemiola_trace::zone;
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::{Fullscreen, WindowId},
};

use crate::{
    console::tell,
    ending::{Ending, Mode},
    error::Error,
    options::{Fault, Options},
    output::Picture,
    pacer::Pacer,
    pilot::Pilot,
    session::Session,
    stage::{Stage, Viewpoint},
    ui::Interface,
};
pub use controls::Controls;
use screen::Screen;

/// The frame in which `--rehearse` strikes.
const FAULT_FRAME: u64 = 10;

/// Plays until the window closes. An error means that no frame was played.
pub fn play<'a>(
    options: &'a Options,
    session: &'a mut Session,
    pilot: Option<&'a mut dyn Pilot>,
) -> Result<Ending, Error> {
    let event_loop = EventLoop::new().map_err(|_| Error::window("there is no display"))?;
    let mut app = App { options, session, pilot, open: None, ending: None };
    let ran = event_loop.run_app(&mut app);
    app.ending.unwrap_or_else(|| Err(ran.map_or_else(Error::window, |()| Error::window("it never appeared"))))
}

struct App<'a> {
    options: &'a Options,
    session: &'a mut Session,
    pilot: Option<&'a mut dyn Pilot>,
    open: Option<OpenWindow>,
    ending: Option<Result<Ending, Error>>,
}

impl App<'_> {
    fn frame_if_due(&mut self, event_loop: &ActiveEventLoop) {
        let Some(open) = &mut self.open else { return };
        if Instant::now() >= open.pacer.due() {
            let result = open.frame(self.options, self.session, &mut self.pilot);
            if result.is_err() || open.controls.quit || Some(self.session.log.frames) == self.options.frames {
                return self.close(event_loop, result);
            }
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(open.pacer.due()));
    }

    fn close(&mut self, event_loop: &ActiveEventLoop, result: Result<(), Error>) {
        if let Some(mut open) = self.open.take() {
            let wanted = self.options.screenshot.is_some();
            let picture = result.and_then(|()| wanted.then(|| open.picture(self.session)).transpose());
            let ending = Ending::new(Mode::Window, Some((&open.stage, open.screen.size())));
            self.ending = Some(Ok(ending.with(picture).fail(self.session.check_connection().err())));
        }
        event_loop.exit();
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.open.is_none() && self.ending.is_none() {
            match OpenWindow::new(event_loop, self.options, self.session) {
                Ok(mut open) => {
                    if let Some(pilot) = &mut self.pilot {
                        open.screen.allow_copies();
                        pilot.begin(self.session, Mode::Window, Some(open.screen.gpu()));
                    }
                    self.open = Some(open);
                }
                Err(failure) => {
                    self.ending = Some(Err(failure));
                    event_loop.exit();
                }
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = &mut self.open else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.close(event_loop, Ok(())),
            // Some systems send nothing else while the window is being dragged.
            WindowEvent::RedrawRequested => self.frame_if_due(event_loop),
            _ => {
                open.screen.notice(&event);
                let for_panel = open.interface.notice(open.screen.window(), &event);
                let was_full = open.controls.full_screen;
                open.controls.notice(&event, for_panel, open.screen.window().scale_factor() as f32);
                if open.controls.full_screen != was_full {
                    open.screen.window().set_fullscreen((!was_full).then_some(Fullscreen::Borderless(None)));
                }
            }
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        self.frame_if_due(event_loop);
    }

    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        self.close(event_loop, Ok(()));
    }
}

struct OpenWindow {
    stage: Stage,
    interface: Interface,
    controls: Controls,
    pacer: Pacer,
    screen: Screen,
}

impl OpenWindow {
    fn new(event_loop: &ActiveEventLoop, options: &Options, session: &Session) -> Result<Self, Error> {
        let screen = Screen::open(event_loop, options.size)?;
        let stage = Stage::new(screen.gpu(), screen.format(), options, &session.game)?;
        let interface = Interface::new(screen.window(), screen.gpu(), screen.format(), options.frame_time());
        tell!("Playing in a window, on {}. F1 shows the controls; Ctrl+Q quits.", screen.gpu().name());
        let controls = Controls::new(&session.game, options.overlay);
        Ok(Self { stage, interface, controls, pacer: Pacer::new(options.frame_time(), Instant::now()), screen })
    }

    fn frame(
        &mut self,
        options: &Options,
        session: &mut Session,
        pilot: &mut Option<&mut dyn Pilot>,
    ) -> Result<(), Error> {
        let elapsed = self.pacer.begin(Instant::now());
        match options.rehearse.filter(|_| session.log.frames == FAULT_FRAME) {
            Some(Fault::LostSurface) => self.screen.lose_surface(),
            Some(Fault::LostDevice) => self.screen.gpu().device().destroy(),
            None => {}
        }
        // Waiting for the display is pacing, so the frame's own time starts after it.
        let target = self.screen.acquire()?;
        let start = Instant::now();
        let size = self.screen.size();

        let mut input = self.controls.input(&session.game, elapsed, size);
        if let Some(pilot) = pilot {
            let Some(steered) = pilot.steer(session) else {
                self.controls.quit = true;
                return Ok(());
            };
            input = steered;
        }
        let was_connected = session.check_connection().is_ok();
        session.step(&input, elapsed);
        self.controls.follow(&session.game, elapsed);
        if pilot.is_some() {
            self.controls.viewpoint = Viewpoint::of(&input);
        }
        self.stage.follow(&session.game, self.controls.viewpoint)?;
        let mut news = std::mem::take(&mut self.controls.news);
        news.extend(session.game.events().iter().map(ToString::to_string));
        news.into_iter().for_each(|line| session.say(line));
        session.news.drain(..).for_each(|line| self.interface.announce(line));
        match session.check_connection() {
            Err(lost) if pilot.is_some() => return Err(lost),
            // A person reads it on screen, and closes the window when ready.
            Err(lost) if was_connected => tell!("warning: {lost}"),
            _ => {}
        }

        let (drawn, filming) = target.map(|target| self.show(session, target, pilot)).transpose()?.unzip();
        let work = start.elapsed() - filming.unwrap_or_default();
        if drawn.is_some() {
            self.stage.adapt(work);
            self.interface.note_frame(work, session.game.stats().sim);
        }
        session.news.drain(..).for_each(|line| self.interface.announce(line));
        session.end_frame(work, drawn);
        pilot.iter_mut().for_each(|pilot| pilot.review(session, elapsed, work));
        Ok(())
    }

    /// Also returns the time that the pilot spent on its picture.
    fn show(
        &mut self,
        session: &mut Session,
        target: wgpu::SurfaceTexture,
        pilot: &mut Option<&mut dyn Pilot>,
    ) -> Result<(hemiola_render::Stats, Duration), Error> {
        self.interface.lay_out(self.screen.window(), session, &mut self.controls, &self.stage);
        self.draw(session, &target.texture.create_view(&Default::default()))?;
        let mut filming = Duration::ZERO;
        if let Some(pilot) = pilot.as_mut().filter(|pilot| pilot.wants_picture()) {
            self.stage.finish()?;
            let start = Instant::now();
            pilot.take_picture(self.screen.gpu(), &target.texture)?;
            filming = start.elapsed();
        }
        {
            let _zone = zone!("present");
            self.screen.present(target);
        }
        self.stage.finish()?;
        Ok((self.stage.stats(), filming))
    }

    fn draw(&mut self, session: &Session, view: &wgpu::TextureView) -> Result<(), Error> {
        let size = self.screen.size();
        self.stage.preview = self.controls.preview(&session.game, size);
        self.stage.staleness_view = self.controls.staleness_view;
        self.stage.time_passes(self.controls.overlay);
        self.stage.draw(&session.game, view, |encoder| self.interface.paint(encoder, view, size))
    }

    /// Draws the last frame again, where it can be read back.
    fn picture(&mut self, session: &Session) -> Result<Picture, Error> {
        let size = self.screen.size();
        let target = Offscreen::new(self.screen.gpu(), size, self.screen.format())?;
        self.draw(session, target.view())?;
        Ok(Picture { size, rgba: target.read()? })
    }
}
