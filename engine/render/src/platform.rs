//! What differs in a browser, where the GPU answers only once the program has returned to the page's event loop.

/// Whether a thread may wait for the GPU.
pub(crate) const CAN_BLOCK: bool = cfg!(not(target_family = "wasm"));

#[cfg(not(target_family = "wasm"))]
mod blocking {
    use crate::{Gpu, GpuError};

    impl Gpu {
        /// Opens the fastest adapter, without a window. A browser has only [`request`](Self::request).
        ///
        /// # Errors
        ///
        /// As for [`request`](Self::request).
        pub fn headless() -> Result<Self, GpuError> {
            pollster::block_on(Self::request(&Self::instance(), None))
        }

        /// Opens the fastest adapter that can draw to `surface`, which was created from `instance`. A browser has only
        /// [`request`](Self::request).
        ///
        /// # Errors
        ///
        /// As for [`request`](Self::request).
        pub fn for_surface(instance: &wgpu::Instance, surface: &wgpu::Surface<'_>) -> Result<Self, GpuError> {
            pollster::block_on(Self::request(instance, Some(surface)))
        }
    }
}
