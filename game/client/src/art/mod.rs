//! The look of everything but the creatures and their plants, generated in code.
//!
//! Models face +Z and stand on y = 0. They are kept to a few dozen triangles, which a software driver can afford.

pub mod actors;
pub mod animals;
pub mod gardener;
pub mod land;
pub mod light;
pub mod scenery;
pub mod shape;
pub mod structures;
pub mod waterfall;
