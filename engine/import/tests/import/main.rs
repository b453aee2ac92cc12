//! The importer, through files on disk.

mod bad_input;
mod blender;
mod fixtures;
mod fuzz;
mod hosts;
mod levels;
mod public_files;
mod tables;
