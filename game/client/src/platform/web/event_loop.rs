//! A canvas as the window. The browser calls each frame, and nothing here waits.

use std::{cell::RefCell, time::Duration};

use wasm_bindgen::prelude::wasm_bindgen;
use web_time::Instant;
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    platform::web::{EventLoopExtWebSys, WindowAttributesExtWebSys},
    window::{Window, WindowId},
};

use super::page;
use crate::{
    console::tell,
    ending::{Ending, Mode},
    error::Error,
    options::Options,
    pacer::Pacer,
    report::Report,
    session::Session,
    window::{OpenWindow, Screen},
};

thread_local! {
    /// From the moment that the device is open until the game ends. The event loop and [`report`] share it.
    static PLAYING: RefCell<Option<Playing>> = const { RefCell::new(None) };
}

pub fn play(options: Options, session: Session) -> Result<(), Error> {
    EventLoop::new().map_err(Error::window)?.spawn_app(App(Some((options, session))));
    Ok(())
}

/// What `--report` would hold now, for scripts and the browser's console.
#[wasm_bindgen]
pub fn report() -> Option<String> {
    PLAYING.with_borrow(|playing| serde_json::to_string(&playing.as_ref()?.report()).ok())
}

/// Holds the game until there is a window for it.
struct App(Option<(Options, Session)>);

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some((options, session)) = self.0.take() else { return };
        let attributes = Window::default_attributes().with_title("Groveback").with_canvas(Some(page::canvas()));
        let window = event_loop.create_window(attributes).map_err(Error::window);
        wasm_bindgen_futures::spawn_local(async move {
            match async { Playing::open(window?, options, session).await }.await {
                Ok(playing) => PLAYING.set(Some(playing)),
                Err(error) => fail(&error),
            }
        });
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        // It is taken out, so that after a panic no later event finds half a frame.
        let Some(mut playing) = PLAYING.take() else { return };
        let outcome = playing.notice(&event);
        if outcome.is_ok() && Some(playing.session.log.frames) != playing.options.frames {
            return PLAYING.set(Some(playing));
        }
        match Error::all([outcome, playing.session.finish_saving()]) {
            Ok(()) => page::finish(&playing.report().to_string()),
            Err(error) => fail(&error),
        }
    }

    /// The page is being left, and may be come back to.
    fn suspended(&mut self, _: &ActiveEventLoop) {
        PLAYING.with_borrow_mut(|playing| playing.iter_mut().for_each(Playing::pause));
    }

    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        self.suspended(event_loop);
    }
}

/// In place of advice about drivers and flags, which a browser does not have.
fn fail(error: &Error) {
    match error {
        Error::NoAdapter(_) | Error::Window(_) => page::fail("WebGPU could not open a graphics adapter for this page"),
        Error::DeviceLost(cause) => page::fail(&format!("the graphics device was lost ({cause}); reload to go on")),
        other => page::fail(&other.to_string()),
    }
}

struct Playing {
    options: Options,
    session: Session,
    open: OpenWindow,
    /// When the last frame ended, unless the game has been paused since.
    idle_since: Option<Instant>,
    is_hidden: bool,
}

impl Playing {
    async fn open(window: Window, options: Options, mut session: Session) -> Result<Self, Error> {
        let screen = Screen::open(window, false).await?;
        let open = OpenWindow::new(screen, &options, &mut session, true)?;
        open.screen.window().request_redraw();
        Ok(Self { options, session, open, idle_since: None, is_hidden: false })
    }

    fn notice(&mut self, event: &WindowEvent) -> Result<(), Error> {
        self.open.notice(event);
        match *event {
            WindowEvent::Occluded(true) => {
                self.is_hidden = true;
                self.pause();
            }
            WindowEvent::Occluded(false) => {
                self.is_hidden = false;
                self.open.screen.window().request_redraw();
            }
            WindowEvent::RedrawRequested if !self.is_hidden => self.frame()?,
            _ => {}
        }
        Ok(())
    }

    fn frame(&mut self) -> Result<(), Error> {
        let (now, period) = (Instant::now(), self.session.frame_time());
        let idle = self.idle_since.map_or(Duration::ZERO, |since| now - since);
        if self.idle_since.is_none() {
            // The time of a pause is not game time.
            self.open.pacer = Pacer::new(period, now);
        }
        // A browser waits for the GPU by leaving pictures out. Up to one period is the wait for the display.
        self.open.stage.note_wait(if idle > period * 5 / 4 { idle } else { Duration::ZERO });
        let had_drawn = self.session.log.last_drawn.is_some();
        self.open.frame(&self.options, &mut self.session, &mut None)?;
        if !had_drawn && self.session.log.last_drawn.is_some() {
            page::reveal();
        }
        self.idle_since = Some(Instant::now());
        Ok(())
    }

    /// Saves too, because a page that is out of sight may be closed without another word.
    fn pause(&mut self) {
        self.idle_since = None;
        if let Some(Err(error)) = self.session.saver.as_mut().map(|saver| saver.flush(&self.session.game)) {
            tell!("warning: {error}");
        }
    }

    fn report(&self) -> Report {
        let ending = Ending::new(Mode::Window, Some((&self.open.stage, self.open.screen.size())));
        Report::new(&self.options, &self.session, &ending)
    }
}
