//! Height maps: PNG of 8 or 16 bits, and the 16-bit RAW that Unity and Unreal export.

use std::io::Cursor;
use std::path::Path;

use hemiola_foliage::Raster;

use super::keys::Keys;
use crate::error::Result;
use crate::names::has_extension;
use crate::reading::Reading;

const SIDES: std::ops::RangeInclusive<u32> = 2..=8192;
/// A RAW file does not state its layout. If another reading is this many times smoother, the artist is asked.
const SMOOTHER: f64 = 4.0;
/// A [`roughness`] that real land does not have.
const JAGGED: f64 = 0.03;

/// `is_oblong` says that the ground is known not to be square.
pub(super) fn read(keys: &Keys, is_oblong: bool, reading: &mut Reading) -> Result<Raster<u16>> {
    let samples = match keys.whole_numbers("samples", SIDES)?[..] {
        [] => None,
        [side] => Some([side; 2]),
        [width, depth] => Some([width, depth]),
        _ => return Err(keys.problem("samples", "give a RAW file's width and height, as in [1025, 513]")),
    };
    let is_big_endian = keys.choice("byte_order", &["little", "big"])?.map(|choice| choice == 1);
    let decode = |path: &Path, reading: &mut Reading| match reading.file(path)? {
        bytes if bytes.is_empty() => Err("the file is empty".into()),
        bytes if bytes.starts_with(b"\x89PNG") => match png(&bytes)? {
            map if samples.is_none_or(|samples| samples == map.size) => Ok(map),
            map => {
                Err(format!("it has {:?} samples, and `samples` says otherwise; a PNG needs no `samples`", map.size))
            }
        },
        bytes if has_extension(path, &["raw", "r16"]) => raw(&bytes, samples, is_big_endian, is_oblong),
        _ => Err("it is neither a PNG nor named .raw or .r16; export it as one of those, with 16 bits".into()),
    };
    let map = keys.read("height_map", reading, decode)?;
    let mut map = map.ok_or_else(|| keys.problem("height_map", "name a PNG or RAW file, as in \"heights.png\""))?;
    if keys.flag("flip_rows")? {
        map.values = map.values.chunks(map.size[0] as usize).rev().flatten().copied().collect();
    }
    Ok(map)
}

fn png(bytes: &[u8]) -> Result<Raster<u16>> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
    let (width, depth) = reader.info().size();
    if !SIDES.contains(&width) || !SIDES.contains(&depth) {
        return Err(format!("it is {width}x{depth}; each side must be from {} to {}", SIDES.start(), SIDES.end()));
    }
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut bytes).map_err(|error| error.to_string())?;
    let (channels, step) = (frame.color_type.samples(), if frame.bit_depth == png::BitDepth::Sixteen { 2 } else { 1 });
    let height = |pixel: &[u8]| {
        // Repeating a single byte makes white the same at either depth.
        let channel = |index: usize| u16::from_be_bytes([pixel[index * step], pixel[index * step + step - 1]]);
        if channels >= 3 && (channel(0) != channel(1) || channel(0) != channel(2)) {
            Err("it has colours, and a height map is grey; export the heights as a grey picture")
        } else if channels % 2 == 0 && channel(channels - 1) != u16::MAX {
            Err("parts of it are transparent, so their heights are unknown; flatten it")
        } else {
            Ok(channel(0))
        }
    };
    let values = bytes.chunks_exact(channels * step).map(height).collect::<std::result::Result<_, _>>()?;
    Ok(Raster { size: [width, depth], values })
}

fn raw(bytes: &[u8], samples: Option<[u32; 2]>, is_big_endian: Option<bool>, is_oblong: bool) -> Result<Raster<u16>> {
    let (length, side) = (bytes.len() as u64, (bytes.len() / 2).isqrt() as u32);
    let [width, depth] = samples.unwrap_or([side; 2]);
    if length != 2 * u64::from(width) * u64::from(depth) || !SIDES.contains(&width) {
        let wanted = match samples {
            Some(_) => format!("{width} by {depth} samples of 16 bits"),
            None => format!("a square of 16-bit samples, from {} to {} a side", SIDES.start(), SIDES.end()),
        };
        return Err(format!(
            "its {length} bytes are not {wanted}; export it with 16 bits, and give samples = [width, height]"
        ));
    }
    let decode = if is_big_endian == Some(true) { u16::from_be_bytes } else { u16::from_le_bytes };
    let values: Vec<u16> = bytes.as_chunks().0.iter().map(|&pair| decode(pair)).collect();
    let own = roughness(&values, width, |value| value);
    if samples.is_none() && is_oblong {
        Err("the ground is not square, so say how many samples the file has, as in samples = [1025, 513]".into())
    } else if is_big_endian.is_none() && roughness(&values, width, u16::swap_bytes) * SMOOTHER < own {
        Err("its bytes seem to be in the Mac's order; say byte_order = \"big\", or if they are not, \"little\"".into())
    } else if own > JAGGED && roughness(&values, depth, |value| value) * SMOOTHER < own {
        Err(format!("its rows seem to be {depth} samples long; say samples = [{depth}, {width}]"))
    } else {
        Ok(Raster { size: [width, depth], values })
    }
}

/// The mean step between the samples of neighbouring rows, as a share of the whole range.
fn roughness(values: &[u16], width: u32, read: fn(u16) -> u16) -> f64 {
    let heights = || values.iter().map(|&value| read(value));
    let range = heights().max().unwrap_or(0) - heights().min().unwrap_or(0);
    let steps: u64 = heights().zip(heights().skip(width as usize)).map(|(a, b)| u64::from(a.abs_diff(b))).sum();
    steps as f64 / (values.len() - width as usize) as f64 / f64::from(range.max(1))
}
