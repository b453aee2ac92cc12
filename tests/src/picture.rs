//! Screenshots, for comparing.

use std::{fs::File, io::BufReader, path::Path, process::Command};

use crate::succeed;

/// An RGB picture.
#[derive(PartialEq, Eq)]
pub struct Picture {
    /// Width and height.
    pub size: [u32; 2],
    /// Top row first.
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// Reads a PNG file that the game wrote.
    #[track_caller]
    pub fn open(path: &Path) -> Self {
        let file = BufReader::new(File::open(path).expect("the picture was written"));
        let mut reader = png::Decoder::new(file).read_info().expect("it is a PNG file");
        let mut bytes = vec![0; reader.output_buffer_size().expect("it fits in memory")];
        let info = reader.next_frame(&mut bytes).expect("it is whole");
        assert_eq!(info.color_type, png::ColorType::Rgb);
        Self { size: [info.width, info.height], pixels: bytes.as_chunks().0.to_vec() }
    }

    /// Runs a command that must succeed, and returns what it writes to `--screenshot`.
    #[track_caller]
    pub fn taken_by(command: &mut Command) -> Self {
        let folder = tempfile::tempdir().expect("a scratch folder");
        let path = folder.path().join("picture.png");
        succeed(command.arg("--screenshot").arg(&path));
        Self::open(&path)
    }

    /// The number of distinct colours. A blank or broken frame has few.
    pub fn colors(&self) -> usize {
        self.pixels.iter().collect::<std::collections::HashSet<_>>().len()
    }

    /// The (x, y) of each pixel that plainly differs from `other`'s, as shares of the width and height.
    pub fn differences(&self, other: &Self) -> Vec<[f32; 2]> {
        assert_eq!(self.size, other.size);
        let [width, height] = self.size;
        let pairs = (0..).zip(self.pixels.iter().zip(&other.pixels));
        pairs
            .filter(|(_, (ours, theirs))| ours.iter().zip(*theirs).any(|(a, b)| a.abs_diff(*b) > 12))
            .map(|(index, _): (u32, _)| [(index % width) as f32 / width as f32, (index / width) as f32 / height as f32])
            .collect()
    }
}
