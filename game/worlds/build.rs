//! Lists the maps' files, so that one which a designer adds is embedded too.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn sorted(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let named = |entry: fs::DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry.path());
    let mut entries = fs::read_dir(folder)?.map(|entry| entry.map(named)).collect::<io::Result<Vec<_>>>()?;
    entries.retain(|(name, _)| !name.starts_with('.'));
    entries.sort();
    Ok(entries)
}

fn list(folder: &Path, prefix: &str, code: &mut String) -> io::Result<()> {
    for (name, path) in sorted(folder)? {
        if path.is_dir() {
            list(&path, &format!("{prefix}{name}/"), code)?;
        } else if path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("toml") || end.eq_ignore_ascii_case("rhai"))
        {
            code.push_str(&format!("({:?}, include_str!({path:?})),", format!("{prefix}{name}")));
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let folder = |variable| env::var_os(variable).map(PathBuf::from).ok_or(io::ErrorKind::NotFound);
    let mut code = String::new();
    for (name, path) in sorted(&folder("CARGO_MANIFEST_DIR")?)? {
        if path.join("world.toml").is_file() {
            code.push_str(&format!("({name:?}, &["));
            list(&path, "", &mut code)?;
            code.push_str("]),");
        }
    }
    println!("cargo::rerun-if-changed=.");
    fs::write(folder("OUT_DIR")?.join("maps.rs"), format!("&[{code}]"))
}
