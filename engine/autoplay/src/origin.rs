//! Which program played, and how it was started.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::sync::LazyLock;
use std::time::UNIX_EPOCH;
use std::{env, path::Path};

use crate::run::date;

/// This program's name, the time at which it was built, and a checksum that tells builds apart.
pub(crate) static PROGRAM: LazyLock<String> = LazyLock::new(|| {
    env::current_exe().and_then(|path| describe(&path)).unwrap_or_else(|cause| format!("unknown ({cause})"))
});

fn describe(program: &Path) -> io::Result<String> {
    let file = File::open(program)?;
    let built = file.metadata()?.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    let (mut file, mut checksum) = (BufReader::with_capacity(1 << 16, file), crc32fast::Hasher::new());
    while let bytes @ [_, ..] = file.fill_buf()? {
        checksum.update(bytes);
        let length = bytes.len();
        file.consume(length);
    }
    let name = program.file_name().unwrap_or_default().display();
    Ok(format!("{name} of {} UTC, CRC-32 {:08x}", date(built.as_secs()), checksum.finalize()))
}

/// This process's command line, as a shell takes it.
pub(crate) fn command() -> String {
    env::args_os().map(|word| quote(&word.to_string_lossy())).collect::<Vec<_>>().join(" ")
}

fn quote(word: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "-_./:=@+,".contains(c) || c == std::path::MAIN_SEPARATOR;
    if !word.is_empty() && word.chars().all(plain) {
        word.to_owned()
    } else if cfg!(windows) {
        format!("\"{}\"", word.replace('"', "\\\""))
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
