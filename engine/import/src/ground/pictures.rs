//! Density maps and colour maps.

use std::path::Path;

use hemiola_foliage::Raster;

use crate::error::Result;
use crate::level::Image;
use crate::reading::Reading;

pub(super) const CHANNELS: [&str; 4] = ["red", "green", "blue", "alpha"];
/// Lossy compression lets the channels of a grey picture drift this far apart.
const GREY_WITHIN: u8 = 4;

fn pixels(path: &Path, reading: &mut Reading) -> Result<Raster<[u8; 4]>> {
    let picture = Image::open(&reading.file(path)?)?.decode()?;
    Ok(Raster { size: [picture.width, picture.height], values: picture.rgba.as_chunks().0.into() })
}

pub(super) fn colors(path: &Path, reading: &mut Reading) -> Result<Raster<[u8; 3]>> {
    let Raster { size, values } = pixels(path, reading)?;
    Ok(Raster { size, values: values.into_iter().map(|[red, green, blue, _]| [red, green, blue]).collect() })
}

/// One of the [`CHANNELS`] of a picture, or with `None`, the grey of one that has nothing else.
pub(super) fn density(path: &Path, channel: Option<usize>, reading: &mut Reading) -> Result<Raster<u8>> {
    let Raster { size, values } = pixels(path, reading)?;
    let is_coloured = |&[red, green, blue, _]: &[u8; 4]| red.abs_diff(green).max(blue.abs_diff(green)) > GREY_WITHIN;
    let is_transparent = values.iter().any(|pixel| pixel[3] < 255);
    if channel.is_none() && (is_transparent || values.iter().any(is_coloured)) {
        let what = if is_transparent { "transparency" } else { "colours" };
        return Err(format!("it has {what}; make it plain grey, or set `channel` to one of {CHANNELS:?}"));
    }
    if channel == Some(3) && !is_transparent {
        return Err("it has no transparency, so its alpha channel says nothing".into());
    }
    Ok(Raster { size, values: values.iter().map(|pixel| pixel[channel.unwrap_or(1)]).collect() })
}
