//! Groveback, the sample game of the Hemiola engine.
