//! Groveback's maps, embedded so that the game needs no files. Each folder beside this file is one.

/// Each map's folder, with the path and text of each of its files. The game starts in the first.
pub const MAPS: &[(&str, &[(&str, &str)])] = include!(concat!(env!("OUT_DIR"), "/maps.rs"));
