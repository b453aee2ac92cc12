//! The WGSL sources of `hemiola-render`. WGSL has no includes, so each constant joins the files of one module.
//!
//! ```
//! let module = naga::front::wgsl::parse_str(hemiola_shaders::CULL)?;
//! assert!(module.entry_points.iter().any(|entry| entry.name == "cull_plants"));
//! # Ok::<(), naga::front::wgsl::ParseError>(())
//! ```

#![forbid(unsafe_code)]

macro_rules! modules {
    ($($(#[$doc:meta])* $name:ident = $($file:literal)+;)*) => {
        $($(#[$doc])* pub const $name: &str = concat!($(include_str!(concat!("../", $file, ".wgsl"))),+);)*

        /// Every module, with its name.
        pub const ALL: &[(&str, &str)] = &[$((stringify!($name), $name)),*];
    };
}

modules! {
    /// Compute stages that find the hosts, clusters, plants and debris in view.
    CULL = "growth" "garden" "cull";
    /// Compute stages that write indirect draws and instances.
    POSE = "growth" "garden" "pose";
    /// Plants and their debris.
    PLANTS = "view" "plants";
    /// Skinned hosts.
    HOSTS = "view" "hosts";
    /// Rigid, tinted instances.
    PROPS = "view" "props";
    /// Crowds of small animals.
    ANIMALS = "view" "animals";
    /// Terrain.
    TERRAIN = "view" "terrain";
    /// The sky.
    SKY = "view" "sky";
    /// Stretches a picture over a larger target.
    UPSCALE = "upscale";
}
