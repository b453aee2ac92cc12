//! Refusals and panics, as codes and messages.

use std::cell::{Cell, RefCell};
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// `hemiola_result`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(i32)]
pub enum Code {
    Ok,
    Null,
    Stale,
    UnknownId,
    DuplicateId,
    Invalid,
    InCallback,
    Busy,
    WrongOrder,
    Internal,
}

#[derive(Debug)]
pub struct Error(pub Code, pub String);

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Code {
    #[cold]
    pub fn because(self, message: impl ToString) -> Error {
        Error(self, message.to_string())
    }
}

impl From<hemiola_tick::Error> for Error {
    fn from(error: hemiola_tick::Error) -> Self {
        Code::Invalid.because(error)
    }
}

// Neither has a destructor, which would keep a host from unloading the library.
thread_local! {
    static MESSAGE: RefCell<[u8; 512]> = const { RefCell::new([0; 512]) };
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is in the library already, and so calls from a callback.
pub fn is_inside() -> bool {
    IS_INSIDE.get()
}

/// Marks this thread as in the library, until it drops.
pub struct Inside {
    before: bool,
}

impl Inside {
    #[inline]
    pub fn enter() -> Self {
        Self { before: IS_INSIDE.replace(true) }
    }
}

impl Drop for Inside {
    #[inline]
    fn drop(&mut self) {
        IS_INSIDE.set(self.before);
    }
}

/// Runs the body of the C function `name`.
pub fn guard(name: &str, body: impl FnOnce() -> Result) -> Code {
    let inside = Inside::enter();
    if inside.before {
        return report(name, Code::InCallback.because("a callback cannot call the library; do this after the run"));
    }
    catch(name, body)
}

/// As [`guard`], for a function that a callback may call.
pub fn catch(name: &str, body: impl FnOnce() -> Result) -> Code {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => Code::Ok,
        Ok(Err(error)) => report(name, error),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            report(name, Code::Internal.because(format_args!("a fault in Hemiola: {}", text.unwrap_or("a panic"))))
        }
    }
}

#[cold]
fn report(name: &str, Error(code, message): Error) -> Code {
    MESSAGE.with_borrow_mut(|buffer| write_c_string(&format!("{name}: {message}"), buffer));
    code
}

/// Writes as many whole characters as fit before a zero.
pub fn write_c_string(text: &str, buffer: &mut [u8]) {
    let len = text.floor_char_boundary(buffer.len() - 1);
    buffer[..len].copy_from_slice(&text.as_bytes()[..len]);
    buffer[len] = 0;
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_last_error() -> *const c_char {
    MESSAGE.with(|message| message.as_ptr().cast())
}

#[cfg(test)]
pub fn last_error() -> String {
    MESSAGE.with_borrow(|buffer| std::ffi::CStr::from_bytes_until_nul(buffer).unwrap().to_str().unwrap().to_owned())
}
