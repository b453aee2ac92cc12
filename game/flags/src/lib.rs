//! The command-line flags that Groveback's client and server share, and how both report a mistake.

#![forbid(unsafe_code)]

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use groveback_sim::{Config, Scene};

// What is played. A server and its players need the same preset and world.
#[derive(Clone, Debug, clap::Args)]
#[non_exhaustive]
#[expect(missing_docs, reason = "clap would print a doc comment as the program's own description")]
pub struct Content {
    /// What to play
    #[arg(long, default_value_t, value_parser = named::<Scene>(Scene::ALL.map(Scene::name)))]
    pub scene: Scene,
    /// Multiplies the scene's numbers of animals and creatures
    #[arg(long, value_name = "F", default_value_t = 1.0, allow_negative_numbers = true)]
    pub scale: f32,
    /// Chooses the terrain and where everything starts
    #[arg(long, value_name = "N", default_value_t = Config::default().seed)]
    pub seed: u64,
    /// Grow this preset, glTF level, or CSV or JSON table on every creature. A server and its players need the same
    /// one; a game without a server reloads it when it is saved
    #[arg(long, value_name = "FILE")]
    pub preset: Option<PathBuf>,
    /// The node of the level that is the creature [default: host]
    #[arg(long, value_name = "NODE", requires = "preset")]
    pub host: Option<String>,
    /// Play this world, or each world in this folder, and reload it when it is saved. A server and its players need
    /// the same one [default: the meadow's three maps]
    #[arg(long, value_name = "DIR")]
    pub world: Option<PathBuf>,
}

impl Content {
    /// The default settings, with this scene, scale and seed.
    pub fn config(&self) -> Config {
        Config { scene: self.scene, scale: self.scale, seed: self.seed, ..Config::default() }
    }

    /// How to read the preset, so that both programs arrive at the same plants.
    pub fn import_options(&self) -> hemiola_import::Options {
        let mut options = hemiola_import::Options::default();
        options.host_node.clone_from(&self.host);
        options
    }
}

/// Parses one of `names`, which also appear in the help and in errors.
pub fn named<T>(names: impl Into<PossibleValuesParser>) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = String> + Clone + Send + Sync + 'static,
{
    names.into().try_map(|name| name.parse::<T>())
}

/// Prints the help or the version and exits, or else returns the mistake as one line: clap's cause and tips, without
/// the usage that follows them.
pub fn explain(error: clap::Error) -> String {
    if !error.use_stderr() {
        error.exit();
    }
    let text = error.to_string();
    let paragraphs: Vec<String> = text
        .trim_start_matches("error: ")
        .split("\n\n")
        .take_while(|paragraph| !paragraph.starts_with("Usage:") && !paragraph.starts_with("For more information"))
        .map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    format!("{} (see --help)", paragraphs.join("; "))
}
