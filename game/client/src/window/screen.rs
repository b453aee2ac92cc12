//! The window and its surface, kept valid through resizing, minimising and loss.

use std::sync::Arc;

use hemiola_render::Gpu;
use hemiola_trace::zone;
use wgpu::{CurrentSurfaceTexture, ErrorFilter, PresentMode, TextureFormat};
use winit::{event::WindowEvent, window::Window};

use crate::{console::tell, error::Error, pacer::Display, platform};

/// Frames in a row that may fail to get a picture from a new or reconfigured surface.
const ATTEMPTS: u32 = 300;
/// A window counts as hidden once this many frames have passed without the redraw that it asked for. Wayland tells of
/// a minimised window in no other way.
const UNANSWERED: u32 = 30;

pub struct Screen {
    /// `None` from its loss until the next frame.
    surface: Option<wgpu::Surface<'static>>,
    config: wgpu::SurfaceConfiguration,
    configured: bool,
    occluded: bool,
    /// Whether the window has no area, as minimised ones have on some systems.
    empty: bool,
    failures: u32,
    /// Frames since the system last asked for a picture.
    unanswered: u32,
    gpu: Gpu,
    instance: wgpu::Instance,
    window: Arc<Window>,
}

impl Screen {
    /// Opens a device that can draw to `window`. `spoil` rehearses a surface that cannot be configured.
    pub async fn open(window: Window, spoil: bool) -> Result<Self, Error> {
        let window = Arc::new(window);
        let instance = Gpu::instance();
        let surface =
            instance.create_surface(Arc::clone(&window)).map_err(|_| Error::window("no driver can draw to it"))?;
        let gpu = Gpu::request(&instance, Some(&surface)).await?;
        let mut config =
            surface.get_default_config(gpu.adapter(), 1, 1).ok_or(Error::window("the adapter cannot draw to it"))?;
        let offered = surface.get_capabilities(gpu.adapter());
        // egui blends in gamma space, so it wants a format without sRGB conversion. The preferred one comes first.
        let plain = [TextureFormat::Bgra8Unorm, TextureFormat::Rgba8Unorm];
        config.format = offered.formats.iter().copied().find(|format| plain.contains(format)).unwrap_or(config.format);
        // The game paces itself. Mailbox lets it, at any target rate and without tearing.
        let mailbox = offered.present_modes.contains(&PresentMode::Mailbox);
        config.present_mode = if mailbox { PresentMode::Mailbox } else { PresentMode::Fifo };
        if spoil {
            config.format = TextureFormat::Depth32Float;
        }
        let mut screen = Self {
            surface: Some(surface),
            config,
            configured: false,
            occluded: false,
            empty: false,
            failures: 0,
            unanswered: 0,
            gpu,
            instance,
            window,
        };
        screen.resize(screen.window.inner_size().into());
        Ok(screen)
    }

    pub fn display(&self) -> Display {
        let millihertz = self.window.current_monitor().or_else(|| self.window.available_monitors().next());
        let millihertz = millihertz.and_then(|monitor| monitor.refresh_rate_millihertz());
        Display {
            rate: millihertz.map(|millihertz| (millihertz + 500) / 1000).filter(|&rate| rate > 0),
            holds_frames: self.config.present_mode == PresentMode::Fifo,
            is_software: self.gpu.is_software(),
        }
    }

    /// Makes the surface again if it was lost, and configures it. A failure is caught here, or it would count as the
    /// device's.
    pub fn configure(&mut self) -> Result<(), Error> {
        let surface = match &mut self.surface {
            Some(surface) => surface,
            lost => {
                tell!("The window's surface was lost; making a new one.");
                lost.insert(self.instance.create_surface(Arc::clone(&self.window)).map_err(Error::window)?)
            }
        };
        let scopes = [ErrorFilter::OutOfMemory, ErrorFilter::Internal, ErrorFilter::Validation]
            .map(|filter| self.gpu.device().push_error_scope(filter));
        surface.configure(self.gpu.device(), &self.config);
        let error = scopes.into_iter().rev().map(|scope| platform::answer(scope.pop())).fold(None, Option::or);
        self.gpu.check()?;
        self.configured = error.is_none();
        error.map_or(Ok(()), |error| {
            let cause = error.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
            Err(Error::Window(format!("its surface cannot be configured ({cause})")))
        })
    }

    pub fn window(&self) -> &Window {
        &self.window
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn format(&self) -> TextureFormat {
        self.config.format
    }

    /// The size of the picture in physical pixels; never zero.
    pub fn size(&self) -> [u32; 2] {
        [self.config.width, self.config.height]
    }

    pub fn notice(&mut self, event: &WindowEvent) {
        match *event {
            WindowEvent::Resized(size) => self.resize(size.into()),
            WindowEvent::RedrawRequested => self.unanswered = 0,
            WindowEvent::Occluded(occluded) => self.occluded = occluded,
            _ => {}
        }
    }

    /// Lets frames be copied before they are presented, where the surface can.
    pub fn allow_copies(&mut self) {
        if let Some(surface) = &self.surface {
            self.config.usage |= surface.get_capabilities(self.gpu.adapter()).usages & wgpu::TextureUsages::COPY_SRC;
            self.configured = false;
        }
    }

    pub fn lose_surface(&mut self) {
        (self.surface, self.configured) = (None, false);
    }

    pub fn lose_device(&self) -> Result<(), Error> {
        // wgpu reports the loss only once the queue is empty.
        self.gpu.wait()?;
        self.gpu.device().destroy();
        Ok(())
    }

    fn resize(&mut self, size: [u32; 2]) {
        self.empty = size.contains(&0);
        if !self.empty {
            let longest = self.gpu.device().limits().max_texture_dimension_2d;
            [self.config.width, self.config.height] = size.map(|side| side.min(longest));
            self.configured = false;
        }
    }

    /// The texture for this frame, or `None` while there is nothing to draw to.
    pub fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>, Error> {
        let _zone = zone!("wait for the display");
        self.gpu.poll(wgpu::PollType::Poll)?;
        // Also after a frame that was not drawn, or a run of failures would pass for a hidden window.
        self.window.request_redraw();
        self.unanswered = self.unanswered.saturating_add(1);
        if self.empty || self.occluded || self.unanswered > UNANSWERED || self.window.is_minimized() == Some(true) {
            return Ok(None);
        }
        if !self.configured
            && let Err(error) = self.configure()
        {
            return self.fail(error);
        }
        let surface = self.surface.as_ref().expect("it is configured");
        match surface.get_current_texture() {
            CurrentSurfaceTexture::Success(texture) => return Ok(Some(texture)),
            CurrentSurfaceTexture::Suboptimal(texture) => {
                self.configured = false;
                return Ok(Some(texture));
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => return Ok(None),
            CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Validation => self.configured = false,
            CurrentSurfaceTexture::Lost => self.lose_surface(),
        }
        self.fail(Error::window("its surface cannot be restored"))
    }

    /// Skips a frame, unless too many in a row have failed.
    fn fail(&mut self, error: Error) -> Result<Option<wgpu::SurfaceTexture>, Error> {
        self.failures += 1;
        if self.failures > ATTEMPTS { Err(error) } else { Ok(None) }
    }

    pub fn present(&mut self, texture: wgpu::SurfaceTexture) {
        let _zone = zone!("present");
        self.failures = 0;
        self.window.pre_present_notify();
        self.gpu.queue().present(texture);
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // A lost device may never let go of the last frame, and wgpu panics if the surface is destroyed before that.
        if self.gpu.check().is_err() {
            std::mem::forget(self.surface.take());
        }
    }
}
