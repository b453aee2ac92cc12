//! Hemiola's scheduler as a C library. `include/hemiola.h` describes each function and struct, and what their pointers
//! must point to.
//!
//! Every function goes through [`error::guard`], which turns refusals and panics into codes. Handles are looked up in
//! [`handles`], and pointers are checked in [`pointers`], so the rest is safe code over `Budgets` and `Table`.

#![allow(unsafe_code)]

mod error;
mod handles;
mod objects;
mod pointers;
mod reports;
mod run;
mod scheduler;
mod set;
mod settings;
mod threads;
