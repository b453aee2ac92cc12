//! A desktop's window, and the loop that sleeps between its frames.

use std::{
    thread,
    time::{Duration, Instant},
};

use hemiola_trace::MemoryTag;
use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::{Window, WindowId},
};

use super::{alarm::Alarm, is_interrupted};
use crate::{
    ending::{Conclude, Ending, Mode},
    error::Error,
    options::{Fault, Options},
    pilot::Pilot,
    session::Session,
    window::{OpenWindow, Screen},
};

/// A new window's surface is configured up to this many times, with a pause before each further try.
const FIRST_ATTEMPTS: u32 = 5;
const PAUSE: Duration = Duration::from_millis(100);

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
            let screen = open_screen(event_loop, self.options);
            match screen.and_then(|screen| OpenWindow::new(screen, self.options, self.session, self.pilot.is_none())) {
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
            _ => open.notice(&event),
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

fn open_screen(event_loop: &ActiveEventLoop, options: &Options) -> Result<Screen, Error> {
    let _memory = MemoryTag::new("wgpu").enter();
    let [width, height] = options.size.0;
    let attributes =
        Window::default_attributes().with_title("Groveback").with_inner_size(LogicalSize::new(width, height));
    let window = event_loop.create_window(attributes).map_err(Error::window)?;
    let mut screen = pollster::block_on(Screen::open(window, options.rehearse == Some(Fault::BadSurface)))?;
    let mut configured = screen.configure();
    for _ in 1..FIRST_ATTEMPTS {
        configured = configured.or_else(|_| {
            thread::sleep(PAUSE);
            screen.configure()
        });
    }
    configured.map(|()| screen)
}
