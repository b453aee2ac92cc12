//! Adapter and device set-up for programs that have no device of their own.

use std::sync::Arc;

use crate::loss::{self, Loss};

/// Why the GPU cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// No driver offers an adapter, or none can draw to the surface.
    #[error(
        "no graphics adapter was found; install a Vulkan, Metal or DirectX 12 driver \
         (on Debian or Ubuntu, the packages mesa-vulkan-drivers and libvulkan1 include a software one)"
    )]
    NoAdapter,
    /// The adapter lacks something that has no fallback.
    #[error("the graphics adapter \"{0}\" has no compute shaders or no indirect draws; update its driver")]
    Unsupported(String),
    /// The adapter refused to open a device.
    #[error("the graphics adapter \"{adapter}\" could not be opened: {cause}")]
    #[non_exhaustive]
    Refused {
        /// The adapter's name.
        adapter: String,
        /// What the driver said.
        cause: String,
    },
    /// The device stopped working, for example after a driver reset, or raised an error that nothing caught.
    #[error("the graphics device was lost: {0}")]
    Lost(String),
    /// The call waits for the GPU, which a browser does not allow.
    #[error("a browser cannot wait for the graphics device; copy to a buffer, and read that in `map_async`")]
    WouldBlock,
}

/// An open device with the optional features that the renderers can use. Clones share it.
///
/// Where wgpu would panic on an error that nothing caught, this device keeps the first one for [`check`](Self::check)
/// and [`wait`](Self::wait). Call one of them each frame. For other features or limits, open a device of your own.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(crate) adapter: wgpu::Adapter,
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    lost: Loss,
}

impl Gpu {
    /// Features that the renderers use when the device has them. They need none.
    pub const OPTIONAL_FEATURES: wgpu::Features =
        wgpu::Features::INDIRECT_FIRST_INSTANCE.union(wgpu::Features::TIMESTAMP_QUERY);

    /// The instance to create a surface from. It honours wgpu's environment variables, such as `WGPU_BACKEND`.
    pub fn instance() -> wgpu::Instance {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        // Checking indirect draws costs a compute pass for each render pass. Only DirectX 12 needs it, to
        // patch the first instance in.
        descriptor.flags = wgpu::InstanceFlags::empty();
        descriptor.flags.set(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL, cfg!(windows));
        wgpu::Instance::new(descriptor.with_env())
    }

    /// Opens the fastest adapter without blocking, as a browser requires. With a `surface`, which was created from
    /// `instance`, it is the fastest that can draw to that.
    ///
    /// # Errors
    ///
    /// If there is no adapter, or it lacks what the renderers need, or it refuses to open.
    pub async fn request(instance: &wgpu::Instance, surface: Option<&wgpu::Surface<'_>>) -> Result<Self, GpuError> {
        Self::open(instance, surface, Self::OPTIONAL_FEATURES).await
    }

    /// With those of `wanted` that the adapter has, and no other features.
    pub(crate) async fn open(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface<'_>>,
        wanted: wgpu::Features,
    ) -> Result<Self, GpuError> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).await.map_err(|_| GpuError::NoAdapter)?;
        let name = adapter.get_info().name;
        let needed = wgpu::DownlevelFlags::COMPUTE_SHADERS
            | wgpu::DownlevelFlags::INDIRECT_EXECUTION
            | wgpu::DownlevelFlags::VERTEX_STORAGE;
        if !adapter.get_downlevel_capabilities().flags.contains(needed) {
            return Err(GpuError::Unsupported(name));
        }
        let mut statistics = wgpu::Features::PIPELINE_STATISTICS_QUERY;
        statistics.set(statistics, std::env::var_os("HEMIOLA_DRIVER_COUNTS").is_some());
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("hemiola"),
            required_features: adapter.features() & (wanted | statistics),
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = adapter
            .request_device(&descriptor)
            .await
            .map_err(|error| GpuError::Refused { adapter: name, cause: error.to_string() })?;

        let lost = Loss::default();
        let first_cause = Arc::clone(&lost);
        device.set_device_lost_callback(move |reason, message| {
            first_cause.get_or_init(|| if message.is_empty() { format!("{reason:?}") } else { message });
        });
        // wgpu's own handler panics, and a dying device raises errors from any call.
        let first_cause = Arc::clone(&lost);
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            first_cause.get_or_init(|| error.to_string());
        }));
        Ok(Self { adapter, device, queue, lost })
    }

    /// The adapter, for configuring surfaces.
    pub fn adapter(&self) -> &wgpu::Adapter {
        &self.adapter
    }

    /// The device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// The adapter's name.
    pub fn name(&self) -> String {
        self.adapter.get_info().name
    }

    /// Whether the adapter draws on the CPU.
    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Says, without blocking, whether the device still works.
    ///
    /// # Errors
    ///
    /// [`GpuError::Lost`], from its loss or its first uncaught error on.
    pub fn check(&self) -> Result<(), GpuError> {
        self.lost.get().map_or(Ok(()), |cause| Err(GpuError::Lost(cause.clone())))
    }

    /// Blocks until all submitted work is done. In a browser it returns at once.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn wait(&self) -> Result<(), GpuError> {
        self.poll(wgpu::PollType::wait_indefinitely()).map(drop)
    }

    /// Polls the device, and returns `false` if a wait timed out. Use it in place of [`wgpu::Device::poll`], which
    /// panics if the driver reports a lost device.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn poll(&self, poll: wgpu::PollType) -> Result<bool, GpuError> {
        match self.guard(|| self.device.poll(poll))? {
            Ok(_) => Ok(true),
            Err(wgpu::PollError::Timeout) => Ok(false),
            Err(error) => Err(GpuError::Lost(error.to_string())),
        }
    }

    /// Runs code that panics on a lost device, as wgpu's mapped buffers and egui's renderer do. Such a panic is not
    /// printed: the first call adds a panic hook, which passes all others on. It needs `panic = "unwind"`.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), after `work`.
    pub fn guard<T>(&self, work: impl FnOnce() -> T) -> Result<T, GpuError> {
        let outcome = loss::guard(&self.lost, work);
        self.check().map(|()| outcome.expect("only a loss ends the work early"))
    }
}
