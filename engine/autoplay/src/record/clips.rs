//! Clips on disk: `clips/NAME/`, with the pictures, the trace and the memory of a few seconds.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hemiola_trace::{Excerpt, MemorySnapshot};
use serde::{Deserialize, Serialize};

use crate::folder::{self, Found};
use crate::run::Moment;
use crate::{Error, say};

pub(crate) const NOTES: &str = "clip.json";
pub(crate) const MOVIE: &str = "clip.png";
pub(crate) const TRACE: &str = "trace.json";
pub(crate) const MEMORY: &str = "memory.txt";
const FILES: [&str; 4] = [NOTES, MOVIE, TRACE, MEMORY];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Trigger {
    Hitch,
    Memory,
    Stat,
    Panic,
}

impl Trigger {
    pub(crate) fn name(self) -> &'static str {
        ["hitch", "memory", "stat", "panic"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Event {
    pub trigger: Trigger,
    pub moment: Moment,
    /// What happened.
    pub text: String,
    pub cause: String,
    /// Comparable between events with the same trigger.
    pub severity: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ClipNotes {
    pub run: u32,
    /// Seconds of game time.
    pub from: f64,
    pub to: f64,
    pub pictures: usize,
    /// The first one set the clip off.
    pub events: Vec<Event>,
}

impl ClipNotes {
    /// What it competes with for disk space, and how strongly.
    pub(crate) fn rank(&self) -> (Option<Trigger>, f64) {
        let trigger = self.events.first().map(|event| event.trigger);
        let alike = self.events.iter().filter(|event| Some(event.trigger) == trigger);
        (trigger, alike.map(|event| event.severity).fold(f64::MIN, f64::max))
    }
}

pub(crate) struct Picture {
    pub seconds: f64,
    pub size: [u32; 2],
    pub rgba: Vec<u8>,
}

pub(crate) struct Clip {
    pub name: String,
    pub notes: ClipNotes,
    pub pictures: Vec<Arc<Picture>>,
    pub trace: Excerpt,
    /// At the first event, and at the end.
    pub memory: [MemorySnapshot; 2],
}

impl Clip {
    fn files(&self) -> std::io::Result<Vec<(&'static str, Vec<u8>)>> {
        let mut trace = Vec::new();
        self.trace.write(&mut trace)?;
        let [at_event, at_end] = &self.memory;
        let memory = format!("At the event\n\n{at_event}\n\nAt the end of the clip\n\n{at_end}\n");
        let mut files = vec![(NOTES, folder::to_json(&self.notes, true)), (TRACE, trace), (MEMORY, memory.into())];
        if let Some(first) = self.pictures.first() {
            files.push((MOVIE, self.movie(first.size)?));
        }
        Ok(files)
    }

    /// An animated PNG that plays in game time. The first picture after each event has a red border.
    fn movie(&self, [width, height]: [u32; 2]) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_animated(self.pictures.len() as u32, 0)?;
        let mut writer = encoder.write_header()?;
        let mut before = f64::MIN;
        for (index, picture) in self.pictures.iter().enumerate() {
            let until =
                self.pictures.get(index + 1).map_or(picture.seconds + super::PICTURE_INTERVAL, |next| next.seconds);
            let marked =
                self.notes.events.iter().any(|e| before < e.moment.seconds && e.moment.seconds <= picture.seconds);
            let mut rgb = Vec::with_capacity(picture.rgba.len() / 4 * 3);
            for (y, row) in (0..).zip(picture.rgba.chunks_exact(width as usize * 4)) {
                for (x, pixel) in (0..).zip(row.chunks_exact(4)) {
                    let border = marked && x.min(y).min(width - 1 - x).min(height - 1 - y) < 3;
                    rgb.extend_from_slice(if border { &[230, 30, 30] } else { &pixel[..3] });
                }
            }
            writer.set_frame_delay(((until - picture.seconds) * 1e3).round() as u16, 1000)?;
            writer.write_image_data(&rgb)?;
            before = picture.seconds;
        }
        writer.finish()?;
        Ok(bytes)
    }
}

struct StoredClip {
    path: PathBuf,
    bytes: u64,
    rank: (Option<Trigger>, f64),
}

/// Whatever else somebody has put in the clip's directory stays.
fn remove(clip: &Path) {
    for file in FILES {
        let _ = fs::remove_file(clip.join(file));
    }
    let _ = fs::remove_dir(clip);
}

/// The folder's clips, within their cap.
pub(super) struct ClipStore {
    directory: PathBuf,
    cap: u64,
    clips: Vec<StoredClip>,
    said_full: bool,
}

impl ClipStore {
    pub(super) fn open(folder: &Path, cap: u64) -> Self {
        let directory = folder.join(folder::CLIPS);
        remove(&directory.join(".unfinished"));
        let stored = |path: PathBuf| {
            let Ok(Found::Good(notes)) = folder::read::<ClipNotes>(&path.join(NOTES)) else { return None };
            let bytes = FILES.iter().filter_map(|file| path.join(file).metadata().ok()).map(|file| file.len()).sum();
            Some(StoredClip { path, bytes, rank: notes.rank() })
        };
        Self { clips: folder::numbered(&directory).filter_map(stored).collect(), directory, cap, said_full: false }
    }

    pub(super) fn add(&mut self, clip: &Clip) -> Result<(), Error> {
        let path = self.directory.join(&clip.name);
        let files = clip.files().map_err(Error::file("write", &path))?;
        let bytes = files.iter().map(|(_, bytes)| bytes.len() as u64).sum();
        if bytes > self.cap {
            self.say_full();
            return Ok(());
        }
        self.clips.push(StoredClip { path: path.clone(), bytes, rank: clip.notes.rank() });
        while let Some(mildest) = self.take_excess() {
            self.say_full();
            if mildest.path == path {
                return Ok(());
            }
            remove(&mildest.path);
        }
        let unfinished = self.directory.join(".unfinished");
        let write = || {
            remove(&unfinished);
            fs::create_dir_all(&unfinished)?;
            files.iter().try_for_each(|(name, bytes)| fs::write(unfinished.join(name), bytes))?;
            fs::rename(&unfinished, &path)
        };
        write().map_err(Error::file("write", &path))
    }

    /// Over the cap, the mildest clip of the trigger that takes most room: a storm of hitches spares a memory peak.
    fn take_excess(&mut self) -> Option<StoredClip> {
        if self.clips.iter().map(|clip| clip.bytes).sum::<u64>() <= self.cap {
            return None;
        }
        let room =
            |trigger| self.clips.iter().filter(|clip| clip.rank.0 == trigger).map(|clip| clip.bytes).sum::<u64>();
        let crowded = self.clips.iter().map(|clip| clip.rank.0).max_by_key(|&trigger| room(trigger))?;
        let alike = self.clips.iter().enumerate().filter(|(_, clip)| clip.rank.0 == crowded);
        let (index, _) = alike.min_by(|(_, a), (_, b)| a.rank.1.total_cmp(&b.rank.1))?;
        Some(self.clips.remove(index))
    }

    fn say_full(&mut self) {
        if !std::mem::replace(&mut self.said_full, true) {
            say(format_args!("the clips have reached their cap; the mildest ones are dropped"));
        }
    }
}
