//! Bytes to text, in the encodings that Unreal, Windows and spreadsheets save.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::Result;

/// Files that designers have at hand, by their first bytes, and what to do with each.
const OTHER_FORMATS: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", "it is a workbook or an archive; save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "it is a workbook; save the sheet as CSV"),
    (b"BLENDER", "it is a Blender file; export it as glTF 2.0"),
    (b"Kaydara FBX", "it is an FBX file; export it as glTF 2.0"),
    (b"\xc1\x83\x2a\x9e", "it is an Unreal asset; export the data table as CSV or JSON"),
];

pub(crate) fn decode_text(mut bytes: Vec<u8>) -> Result<String> {
    if let Some((_, advice)) = OTHER_FORMATS.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err((*advice).into());
    }
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or(match bytes[..] {
        [1..=255, 0, 1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, 0, 1..=255, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    bytes.drain(..mark);
    if encoding != UTF_8 {
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
        return text.map(String::from).ok_or_else(|| "its UTF-16 text is truncated or damaged".into());
    }
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| WINDOWS_1252.decode_without_bom_handling(error.as_bytes()).0.into()))
}
