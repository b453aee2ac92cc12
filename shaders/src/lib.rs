//! The WGSL sources of `hemiola-render`, which depends on one exact version of this crate.
//!
//! [`modules`] lists them, for a tool that validates or translates shaders. Their names, entry points, bindings and
//! layouts are the renderer's insides, and may change in any release.
//!
//! ```
//! for (name, source) in hemiola_shaders::modules() {
//!     let module = naga::front::wgsl::parse_str(source)?;
//!     assert!(!module.entry_points.is_empty(), "{name}");
//! }
//! # Ok::<(), naga::front::wgsl::ParseError>(())
//! ```

#![forbid(unsafe_code)]

/// WGSL has no includes, so each constant joins the files of one module. The constants are for `hemiola-render` alone.
macro_rules! modules {
    ($($(#[$doc:meta])* $name:ident = $($file:literal)+;)*) => {
        $($(#[$doc])* #[doc(hidden)] pub const $name: &str = concat!($(include_str!(concat!("../", $file, ".wgsl"))),+);)*

        /// Every module's name and whole source.
        pub fn modules() -> impl Iterator<Item = (&'static str, &'static str)> {
            [$((stringify!($name), $name)),*].into_iter()
        }
    };
}

modules! {
    /// Compute stages that find the hosts, clusters, plants and debris in view.
    CULL = "noise" "growth" "garden" "ground" "cull";
    /// Compute stages that write indirect draws and instances.
    POSE = "noise" "growth" "garden" "ground" "pose";
    /// Plants, their impostors and their debris.
    PLANTS = "noise" "view" "shadow" "shading" "plants" "impostor";
    /// Skinned hosts.
    HOSTS = "noise" "view" "shadow" "shading" "hosts";
    /// Rigid, tinted instances.
    PROPS = "noise" "view" "shadow" "shading" "props";
    /// Crowds of small animals.
    ANIMALS = "noise" "view" "shadow" "shading" "animals";
    /// Terrain.
    TERRAIN = "noise" "view" "shadow" "shading" "terrain";
    /// The sky.
    SKY = "noise" "view" "shadow" "shading" "sky";
    /// Passes over the finished scene: stretching, glow and grading.
    POST = "noise" "post";
    /// Work to read the GPU's clock by.
    CLOCK = "clock";
}
