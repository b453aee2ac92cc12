//! `--preset`: a designer's file, read again whenever it is saved.

use std::{path::PathBuf, sync::Arc};

use groveback_flags::Content;
use hemiola_files::{Stamps, Watch, Watched};
use hemiola_foliage::Preset;
use hemiola_import::ImportError;
use hemiola_trace::{MemoryTag, zone};

pub struct Loaded {
    pub preset: Arc<Preset>,
    pub warnings: Vec<String>,
}

/// Watches a preset, level or table, and the files that it refers to.
pub struct PresetWatch(Watch<Result<Loaded, ImportError>>);

impl PresetWatch {
    /// Reads the preset now, if there is one, and starts watching it.
    pub fn start(content: &Content) -> Result<Option<(Self, Loaded)>, ImportError> {
        let Some(path) = content.preset.clone() else { return Ok(None) };
        let mut stamps = Stamps::of([path.clone()]);
        let mut files = PresetFiles { path, options: content.import_options(), sources: Vec::new() };
        let first = files.load(&mut stamps)?;
        Ok(Some((Self(Watch::start("preset watch", files, stamps)), first)))
    }

    /// What the latest save holds, if there has been one since the last call.
    pub fn saved(&self) -> Option<Result<Loaded, ImportError>> {
        self.0.poll()
    }
}

struct PresetFiles {
    path: PathBuf,
    options: hemiola_import::Options,
    /// Every file that the last load read or looked for.
    sources: Vec<PathBuf>,
}

impl PresetFiles {
    fn load(&mut self, stamps: &mut Stamps) -> Result<Loaded, ImportError> {
        let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let (_zone, _memory) = (zone!("read the preset"), MemoryTag::new(&format!("content/{name}")).enter());
        let imported = hemiola_import::load(&self.path, &self.options);
        self.sources = imported.as_ref().map_or_else(ImportError::sources, |imported| &imported.sources).to_vec();
        *stamps = stamps.extended_to(self.paths());
        imported.map(|imported| Loaded { preset: Arc::new(imported.preset), warnings: imported.warnings })
    }
}

impl Watched for PresetFiles {
    type Loaded = Result<Loaded, ImportError>;

    fn paths(&self) -> Vec<PathBuf> {
        self.sources.clone()
    }

    fn reload(&mut self, stamps: &mut Stamps) -> Option<Self::Loaded> {
        Some(self.load(stamps))
    }
}
