//! The game in a window: the event loop, and one paced frame.

mod alarm;
mod camera;
mod controls;
mod screen;

use std::time::Instant;

use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::{Fullscreen, WindowId},
};

use crate::{
    console::tell,
    ending::{Conclude, Ending, Mode, is_interrupted},
    error::Error,
    options::{Fault, Options},
    pacer::{Pacer, frame_rate},
    pilot::Pilot,
    session::Session,
    stage::Stage,
    ui::Interface,
};
use alarm::Alarm;
pub use camera::OrbitCamera;
pub use controls::Controls;
use screen::Screen;

/// The frame in which `--rehearse` strikes.
const FAULT_FRAME: u64 = 10;

/// Plays until the window closes, and returns what `conclude` made of it. The outer error means that no frame was played.
pub fn play<'a>(
    options: &'a Options,
    session: &'a mut Session,
    pilot: Option<&'a mut dyn Pilot>,
    conclude: &'a mut Conclude<'_>,
) -> Result<Result<(), Error>, Error> {
    let event_loop = EventLoop::new().map_err(|_| Error::window("there is no display"))?;
    let proxy = event_loop.create_proxy();
    let alarm = Alarm::new(move || _ = proxy.send_event(()));
    let mut app = App { options, session, pilot, conclude, alarm, open: None, outcome: None };
    let ran = event_loop.run_app(&mut app);
    app.outcome.unwrap_or_else(|| Err(ran.map_or_else(Error::window, |()| Error::window("it never appeared"))))
}

struct App<'a> {
    options: &'a Options,
    session: &'a mut Session,
    pilot: Option<&'a mut dyn Pilot>,
    conclude: &'a mut Conclude<'a>,
    alarm: Alarm,
    open: Option<OpenWindow>,
    outcome: Option<Result<Result<(), Error>, Error>>,
}

impl App<'_> {
    fn frame_if_due(&mut self, event_loop: &ActiveEventLoop) {
        let Some(open) = &mut self.open else { return };
        if Instant::now() >= open.pacer.due() {
            self.alarm.clear();
            let result = open.frame(self.options, self.session, &mut self.pilot);
            let is_last = Some(self.session.log.frames) == self.options.frames;
            if result.is_err() || open.controls.quit || is_last || is_interrupted() {
                return self.close(event_loop, result);
            }
            self.alarm.set(open.pacer.due());
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(open.pacer.due()));
    }

    /// Saves the outputs from within the event loop, because on macOS, Quit ends the process without leaving it.
    fn close(&mut self, event_loop: &ActiveEventLoop, result: Result<(), Error>) {
        if let Some(OpenWindow { stage, screen, .. }) = &mut self.open {
            let result = Error::all([result, self.session.finish_saving()]);
            let picture = self.options.screenshot.as_ref().map(|_| stage.photograph(&self.session.game, screen.size()));
            let ending = Ending::new(Mode::Window, Some((stage, screen.size())));
            let ending = ending.fail(result.err()).with(picture).fail(self.session.check_connection().err());
            self.open = None;
            self.outcome = Some(Ok((self.conclude)(self.options, self.session, ending)));
        }
        event_loop.exit();
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.open.is_none() && self.outcome.is_none() {
            match OpenWindow::new(event_loop, self.options, self.session, self.pilot.is_none()) {
                Ok(mut open) => {
                    if let Some(pilot) = &mut self.pilot {
                        open.screen.allow_copies();
                        pilot.begin(self.session, Mode::Window, Some(open.screen.gpu()));
                    }
                    self.open = Some(open);
                }
                Err(failure) => {
                    self.outcome = Some(Err(failure));
                    event_loop.exit();
                }
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = &mut self.open else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.close(event_loop, Ok(())),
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

    fn user_event(&mut self, event_loop: &ActiveEventLoop, (): ()) {
        self.frame_if_due(event_loop);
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
    fn new(
        event_loop: &ActiveEventLoop,
        options: &Options,
        session: &mut Session,
        by_hand: bool,
    ) -> Result<Self, Error> {
        let screen = Screen::open(event_loop, options.size, options.rehearse == Some(Fault::BadSurface))?;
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

    fn frame(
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
