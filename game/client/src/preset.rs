//! `--preset`: a designer's file, read again whenever it is saved.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        mpsc::{Receiver, RecvTimeoutError, Sender, channel},
    },
    thread,
    time::{Duration, SystemTime},
};

use hemiola_foliage::Preset;
use hemiola_import::ImportError;
use hemiola_trace::{MemoryTag, zone};

/// How often the files are looked at. A change is read once it has stood for one look, so a save is seldom caught
/// half done. Polling works on network folders too, and with editors that replace a file in place of writing to it.
const POLL: Duration = Duration::from_millis(100);

pub struct Loaded {
    pub preset: Arc<Preset>,
    pub warnings: Vec<String>,
}

/// Watches a preset, level or table, and the files that it refers to, on a thread that ends when this drops.
pub struct PresetWatch {
    saves: Receiver<Result<Loaded, ImportError>>,
    _alive: Sender<()>,
}

impl PresetWatch {
    /// Reads the file now, and starts watching it.
    pub fn start(path: &Path, host: Option<String>) -> Result<(Self, Loaded), ImportError> {
        let mut options = hemiola_import::Options::default();
        options.host_node = host;
        let mut files =
            Files { path: path.to_owned(), options, read_at: BTreeMap::from([(path.to_owned(), stamp(path))]) };
        let first = files.read()?;
        let ((sender, saves), (alive, dropped)) = (channel(), channel());
        thread::spawn(move || {
            hemiola_trace::set_thread_name("preset watch");
            let mut seen = files.read_at.clone();
            while dropped.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                let now: Stamps = files.read_at.keys().map(|path| (path.clone(), stamp(path))).collect();
                if now != files.read_at && now == seen {
                    files.read_at.clone_from(&now);
                    let _ = sender.send(files.read());
                }
                seen = now;
            }
        });
        Ok((Self { saves, _alive: alive }, first))
    }

    /// What the latest save holds, if there has been one since the last call.
    pub fn saved(&self) -> Option<Result<Loaded, ImportError>> {
        self.saves.try_recv().ok()
    }
}

/// A file's length and time of change, or `None` while it is missing.
type Stamp = Option<(u64, SystemTime)>;
type Stamps = BTreeMap<PathBuf, Stamp>;

fn stamp(path: &Path) -> Stamp {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((metadata.len(), metadata.modified().ok()?))
}

struct Files {
    path: PathBuf,
    options: hemiola_import::Options,
    /// Taken before the last read, so that a save during it is not missed.
    read_at: Stamps,
}

impl Files {
    fn read(&mut self) -> Result<Loaded, ImportError> {
        let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let (_zone, _memory) = (zone!("read the preset"), MemoryTag::new(&format!("content/{name}")).enter());
        let imported = hemiola_import::load(&self.path, &self.options);
        let sources = imported.as_ref().map_or_else(ImportError::sources, |imported| &imported.sources);
        let known = |path: &PathBuf| (path.clone(), self.read_at.get(path).copied().unwrap_or_else(|| stamp(path)));
        self.read_at = sources.iter().chain([&self.path]).map(known).collect();
        imported.map(|imported| Loaded { preset: Arc::new(imported.preset), warnings: imported.warnings })
    }
}
