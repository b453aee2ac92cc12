//! PNG, JPEG and WebP images.

use std::io::Cursor;

use hemiola_foliage::{MAX_TEXTURE_SIZE, Texture};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::error::Result;

/// Gives the samples, and how many of them each texel has.
type Decode<'a> = Box<dyn FnOnce() -> Result<(Vec<u8>, usize)> + 'a>;

/// An image of which only the header has been read.
pub(crate) struct Image<'a> {
    pub width: u32,
    pub height: u32,
    decode: Decode<'a>,
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

impl<'a> Image<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let ((width, height), decode) = match bytes {
            [0x89, b'P', b'N', b'G', ..] => png(bytes),
            [0xff, 0xd8, ..] => jpeg(bytes),
            [b'R', b'I', b'F', b'F', ..] => webp(bytes),
            _ => Err("it is not PNG, JPEG or WebP".into()),
        }?;
        if width.max(height) > MAX_TEXTURE_SIZE {
            return Err(format!("it is {width}x{height}, and the limit is {MAX_TEXTURE_SIZE} a side"));
        }
        Ok(Self { width, height, decode })
    }

    pub fn decode(self) -> Result<Texture> {
        let (samples, channels) = (self.decode)()?;
        if samples.len() != (self.width * self.height) as usize * channels {
            return Err("its data does not fill it".into());
        }
        let texel = |texel: &[u8]| match *texel {
            [red, green, blue] => [red, green, blue, 255],
            [grey, alpha] => [grey, grey, grey, alpha],
            _ => [texel[0], texel[0], texel[0], 255],
        };
        let widen = |samples: &[u8]| samples.chunks_exact(channels).map(texel).collect::<Vec<_>>().into_flattened();
        Ok(Texture {
            width: self.width,
            height: self.height,
            rgba: if channels == 4 { samples } else { widen(&samples) },
        })
    }
}

fn png(bytes: &[u8]) -> Result<((u32, u32), Decode<'_>)> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(text)?;
    let size = reader.info().size();
    let decode = move || {
        let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let frame = reader.next_frame(&mut samples).map_err(text)?;
        Ok((samples, frame.color_type.samples()))
    };
    Ok((size, Box::new(decode)))
}

fn jpeg(bytes: &[u8]) -> Result<((u32, u32), Decode<'_>)> {
    let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(text)?;
    let info = decoder.info().ok_or("it has no header")?;
    let decode = move || {
        let samples = decoder.decode().map_err(text)?;
        Ok((samples, decoder.output_colorspace().map_or(3, |space| space.num_components().max(1))))
    };
    Ok(((info.width.into(), info.height.into()), Box::new(decode)))
}

fn webp(bytes: &[u8]) -> Result<((u32, u32), Decode<'_>)> {
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes)).map_err(text)?;
    let size = decoder.dimensions();
    let decode = move || {
        let mut samples = vec![0; decoder.output_buffer_size().unwrap_or(0)];
        decoder.read_image(&mut samples).map_err(text)?;
        Ok((samples, if decoder.has_alpha() { 4 } else { 3 }))
    };
    Ok((size, Box::new(decode)))
}
