//! The window and its surface, kept valid through resizing, minimising and loss.

use std::sync::Arc;

use hemiola_render::Gpu;
use hemiola_trace::{MemoryTag, zone};
use wgpu::{CurrentSurfaceTexture, PresentMode, TextureFormat};
use winit::{dpi::LogicalSize, event::WindowEvent, event_loop::ActiveEventLoop, window::Window};

use crate::{console::tell, error::Error, options::Size};

/// Frames in a row that may fail to get a picture from a new or reconfigured surface.
const ATTEMPTS: u32 = 300;

pub struct Screen {
    /// `None` from its loss until the next frame.
    surface: Option<wgpu::Surface<'static>>,
    config: wgpu::SurfaceConfiguration,
    configured: bool,
    occluded: bool,
    /// Whether the window has no area, as minimised ones have on some systems.
    empty: bool,
    failures: u32,
    gpu: Gpu,
    instance: wgpu::Instance,
    window: Arc<Window>,
}

impl Screen {
    /// Opens a window of `size` logical pixels.
    pub fn open(event_loop: &ActiveEventLoop, Size([width, height]): Size) -> Result<Self, Error> {
        let _memory = MemoryTag::new("wgpu").enter();
        let attributes =
            Window::default_attributes().with_title("Groveback").with_inner_size(LogicalSize::new(width, height));
        let window = Arc::new(event_loop.create_window(attributes).map_err(Error::window)?);
        let instance = Gpu::instance();
        let surface =
            instance.create_surface(Arc::clone(&window)).map_err(|_| Error::window("no driver can draw to it"))?;
        let gpu = Gpu::for_surface(&instance, &surface)?;
        let mut config =
            surface.get_default_config(gpu.adapter(), 1, 1).ok_or(Error::window("the adapter cannot draw to it"))?;
        let offered = surface.get_capabilities(gpu.adapter());
        // egui blends in gamma space, so it wants a format without sRGB conversion.
        let plain = [TextureFormat::Bgra8Unorm, TextureFormat::Rgba8Unorm];
        config.format = plain.into_iter().find(|format| offered.formats.contains(format)).unwrap_or(config.format);
        // The game paces itself. Mailbox lets it, at any target rate and without tearing.
        let mailbox = offered.present_modes.contains(&PresentMode::Mailbox);
        config.present_mode = if mailbox { PresentMode::Mailbox } else { PresentMode::Fifo };
        let mut screen = Self {
            surface: Some(surface),
            config,
            configured: false,
            occluded: false,
            empty: false,
            failures: 0,
            gpu,
            instance,
            window,
        };
        screen.resize(screen.window.inner_size().into());
        Ok(screen)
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
        self.surface = None;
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
        self.gpu.wait()?;
        if self.empty || self.occluded || self.window.is_minimized() == Some(true) {
            return Ok(None);
        }
        let surface = match &mut self.surface {
            Some(surface) => surface,
            lost => {
                tell!("The window's surface was lost; making a new one.");
                self.configured = false;
                lost.insert(self.instance.create_surface(Arc::clone(&self.window)).map_err(Error::window)?)
            }
        };
        if !std::mem::replace(&mut self.configured, true) {
            surface.configure(self.gpu.device(), &self.config);
        }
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
        self.failures += 1;
        if self.failures > ATTEMPTS { Err(Error::window("its surface cannot be restored")) } else { Ok(None) }
    }

    pub fn present(&mut self, texture: wgpu::SurfaceTexture) {
        self.failures = 0;
        self.gpu.queue().present(texture);
    }
}
