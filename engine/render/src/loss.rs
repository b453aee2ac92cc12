//! wgpu's panics on a lost device, turned into errors.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once, OnceLock};

/// Why the device was lost, once it is.
pub(crate) type Loss = Arc<OnceLock<String>>;

thread_local! {
    /// Of the device whose work this thread is doing under [`guard`].
    static GUARDED: RefCell<Option<Loss>> = const { RefCell::new(None) };
}

/// Runs `work`. If that panics and the device is lost, nothing is printed and the result is `None`.
pub(crate) fn guard<T>(loss: &Loss, work: impl FnOnce() -> T) -> Option<T> {
    static HOOK: Once = Once::new();
    // A hook cannot be set during a panic.
    if !std::thread::panicking() {
        HOOK.call_once(|| {
            let earlier = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                let is_lost = GUARDED.try_with(|loss| loss.borrow().as_ref().is_some_and(|loss| loss.get().is_some()));
                if is_lost != Ok(true) {
                    earlier(panic);
                }
            }));
        });
    }
    let outer = GUARDED.replace(Some(Arc::clone(loss)));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    GUARDED.set(outer);
    match outcome {
        Ok(value) => Some(value),
        Err(_) if loss.get().is_some() => None,
        Err(panic) => panic::resume_unwind(panic),
    }
}
