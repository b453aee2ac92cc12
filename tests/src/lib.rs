//! End-to-end tests of Hemiola and Groveback.
