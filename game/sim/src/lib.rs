//! Groveback's rules and scenes, without a GPU.
