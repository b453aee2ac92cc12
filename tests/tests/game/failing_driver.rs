//! A Vulkan driver that is lavapipe until it loses its device. `lost_device.rs` compiles it on its own, as a library.
//!
//! `LOSE_DEVICE_AT=vkQueueSubmit:20` makes the twentieth call of that function the first to return
//! `VK_ERROR_DEVICE_LOST`. From then on, as with a real driver, so does each function that waits or submits.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering::SeqCst};

type Pointer = *mut c_void;
type LookUp = unsafe extern "C" fn(Pointer, *const c_char) -> Pointer;

const DEVICE_LOST: i32 = -4;
const RTLD_NOW: c_int = 2;

static LOST: AtomicBool = AtomicBool::new(false);
static DEVICE_LOOK_UP: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> Pointer;
    fn dlsym(library: Pointer, name: *const c_char) -> Pointer;
}

fn lavapipe(function: &CStr) -> Pointer {
    // SAFETY: both names are C strings, and the library is checked before it is used.
    unsafe {
        let library = dlopen(c"libvulkan_lvp.so".as_ptr(), RTLD_NOW);
        assert!(!library.is_null(), "lavapipe is not installed");
        dlsym(library, function.as_ptr())
    }
}

/// Counts a call, and says whether the device is lost.
fn is_lost(function: &str) -> bool {
    static PLAN: LazyLock<(String, u64)> = LazyLock::new(|| {
        let plan = std::env::var("LOSE_DEVICE_AT").unwrap();
        plan.split_once(':').map(|(function, call)| (function.to_owned(), call.parse().unwrap())).unwrap()
    });
    static CALLS: AtomicU64 = AtomicU64::new(0);
    if function == PLAN.0 && CALLS.fetch_add(1, SeqCst) + 1 == PLAN.1 {
        LOST.store(true, SeqCst);
    }
    LOST.load(SeqCst)
}

macro_rules! failing {
    ($($function:ident($($argument:ident: $type:ty),*);)*) => {
        /// What to hand out in place of lavapipe's function.
        fn wrap(name: &CStr, real: Pointer) -> Pointer {
            $(if !real.is_null() && name.to_bytes() == stringify!($function).as_bytes() {
                static REAL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
                unsafe extern "C" fn wrapper($($argument: $type),*) -> i32 {
                    // SAFETY: it is lavapipe's function of this name, and gets the caller's arguments.
                    let real = || unsafe {
                        transmute::<Pointer, unsafe extern "C" fn($($type),*) -> i32>(REAL.load(SeqCst))($($argument),*)
                    };
                    if !is_lost(stringify!($function)) {
                        return real();
                    }
                    // Lavapipe is still at work, and the caller will now free what it draws with.
                    if stringify!($function).ends_with("WaitIdle") {
                        real();
                    }
                    DEVICE_LOST
                }
                REAL.store(real, SeqCst);
                return wrapper as Pointer;
            })*
            real
        }
    };
}

failing! {
    vkQueueSubmit(queue: Pointer, count: u32, submits: Pointer, fence: u64);
    vkQueuePresentKHR(queue: Pointer, info: Pointer);
    vkQueueWaitIdle(queue: Pointer);
    vkDeviceWaitIdle(device: Pointer);
    vkWaitSemaphores(device: Pointer, info: Pointer, timeout: u64);
    vkGetSemaphoreCounterValue(device: Pointer, semaphore: u64, value: Pointer);
    vkWaitForFences(device: Pointer, count: u32, fences: Pointer, all: u32, timeout: u64);
    vkGetFenceStatus(device: Pointer, fence: u64);
    vkCreateSwapchainKHR(device: Pointer, info: Pointer, allocator: Pointer, swapchain: Pointer);
    vkAcquireNextImageKHR(device: Pointer, swapchain: u64, timeout: u64, semaphore: u64, fence: u64, index: Pointer);
}

unsafe extern "C" fn look_up_on_device(device: Pointer, name: *const c_char) -> Pointer {
    // SAFETY: it is lavapipe's `vkGetDeviceProcAddr`, and the loader passes a C string.
    unsafe { wrap(CStr::from_ptr(name), transmute::<Pointer, LookUp>(DEVICE_LOOK_UP.load(SeqCst))(device, name)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vk_icdGetInstanceProcAddr(instance: Pointer, name: *const c_char) -> Pointer {
    // SAFETY: it is lavapipe's function of this name, and the loader passes a C string.
    let (real, name) = unsafe {
        (transmute::<Pointer, LookUp>(lavapipe(c"vk_icdGetInstanceProcAddr"))(instance, name), CStr::from_ptr(name))
    };
    if name == c"vkGetDeviceProcAddr" && !real.is_null() {
        DEVICE_LOOK_UP.store(real, SeqCst);
        return look_up_on_device as Pointer;
    }
    real
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> i32 {
    let real = lavapipe(c"vk_icdNegotiateLoaderICDInterfaceVersion");
    // SAFETY: it is lavapipe's function of this name.
    unsafe { transmute::<Pointer, unsafe extern "C" fn(*mut u32) -> i32>(real)(version) }
}
