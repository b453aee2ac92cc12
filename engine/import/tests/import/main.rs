//! The importer, through files on disk.

mod accounting;
mod bad_input;
mod blender;
mod detail;
mod doubts;
mod exports;
mod fixtures;
mod fuzz;
mod ground;
mod hosts;
mod levels;
mod limits;
mod misreads;
mod public_files;
mod tables;
