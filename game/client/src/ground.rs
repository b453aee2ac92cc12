//! `--ground`: an artist's terrain and plants, read again whenever the file or one of its sources is saved.

use std::path::{Path, PathBuf};

use groveback_sim::Game;
use hemiola_files::{Stamps, Watch, Watched};
use hemiola_foliage::HostId;
use hemiola_import::{ImportError, ImportedGround, load_ground};
use hemiola_trace::{MemoryTag, zone};

use crate::{console::tell, error::Error};

/// Keeps a game on the latest good save of a ground.
pub struct GroundWatch {
    /// Why the last save was not taken.
    pub error: Option<String>,
    name: String,
    watch: Watch<Result<ImportedGround, ImportError>>,
}

impl GroundWatch {
    /// Puts the game on a ground file or a recipe, and starts watching that.
    pub fn start(path: &Path, game: &mut Game) -> Result<Self, Error> {
        let (first_tile, mut stamps) = (game.first_tile(), Stamps::of([path.into()]));
        let mut files = GroundFiles { path: path.into(), first_tile, seen: None, recipe: None, sources: Vec::new() };
        let (name, plants) = (path.display().to_string(), lay(files.load(&mut stamps)?, game)?);
        tell!("Playing on {name}, with about {plants} plants.");
        let saved_at = |file: &Path| file.metadata().and_then(|found| found.modified()).ok();
        let is_stale = files.sources.iter().any(|source| saved_at(source) > saved_at(path));
        if is_stale && files.recipe.is_some() {
            tell!("warning: {name} is older than its sources; build it again, or give --ground its recipe");
        }
        Ok(Self { error: None, name, watch: Watch::start("ground watch", files, stamps) })
    }

    /// Takes the latest save, if there has been one since the last call, and returns what to tell the player.
    pub fn keep_up(&mut self, game: &mut Game) -> Option<String> {
        let laid = self.watch.poll()?.map_err(Error::from).and_then(|imported| lay(imported, game));
        self.error = laid.as_ref().err().map(ToString::to_string);
        let plants = laid.inspect_err(|error| tell!("warning: {error}; keeping the last good ground")).ok()?;
        Some(format!("Reloaded {}: about {plants} plants", self.name))
    }
}

/// Returns how many plants it has.
fn lay(ImportedGround { ground, warnings, .. }: ImportedGround, game: &mut Game) -> Result<u64, Error> {
    warnings.iter().for_each(|warning| tell!("warning: {warning}"));
    game.replace_ground(ground.clone())?;
    Ok(ground.plants())
}

struct GroundFiles {
    path: PathBuf,
    first_tile: HostId,
    /// The stamp of that file when it was last read.
    seen: Option<Stamps>,
    /// What it was built from, unless it is a recipe itself.
    recipe: Option<PathBuf>,
    /// Every file that the last load read, looked for or named.
    sources: Vec<PathBuf>,
}

impl GroundFiles {
    /// Reads the file if it is new, and otherwise its recipe, since one of the sources must be.
    fn load(&mut self, stamps: &mut Stamps) -> Result<ImportedGround, ImportError> {
        let (_zone, _memory) = (zone!("read the ground"), MemoryTag::new("content/ground").enter());
        let own = Some(stamps.extended_to([self.path.clone()]));
        let is_new = std::mem::replace(&mut self.seen, own) != self.seen;
        let imported = load_ground(self.recipe.as_ref().filter(|_| !is_new).unwrap_or(&self.path), self.first_tile);
        self.sources = imported.as_ref().map_or_else(ImportError::sources, |imported| &imported.sources).to_vec();
        if is_new {
            let named = imported.iter().flat_map(|imported| &imported.plan.sources);
            let named: Vec<_> = named.map(|source| self.path.with_file_name(source)).collect();
            self.recipe = named.first().cloned();
            self.sources.extend(named);
        }
        *stamps = stamps.extended_to(self.paths());
        imported
    }
}

impl Watched for GroundFiles {
    type Loaded = Result<ImportedGround, ImportError>;

    fn paths(&self) -> Vec<PathBuf> {
        self.sources.iter().chain([&self.path]).cloned().collect()
    }

    fn reload(&mut self, stamps: &mut Stamps) -> Option<Self::Loaded> {
        Some(self.load(stamps))
    }
}
