//! What the end-to-end tests share: running the workspace's programs, a virtual display, and pictures.
//!
//! The tests drive programs that are already built. `tests/run` builds them first; by hand, run
//! `cargo build --workspace` before `cargo test -p hemiola-tests`.

#![forbid(unsafe_code)]

mod display;
mod picture;
mod process;

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::{
        OnceLock,
        atomic::{AtomicU32, Ordering},
    },
};

pub use display::Display;
pub use picture::Picture;
pub use process::Running;
use serde_json::Value;

/// Compiles and runs the README's example.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

/// A command for one of the workspace's programs. It sees no display unless it is given one, and has a data folder of
/// its own.
pub fn program(name: &str) -> Command {
    let path = built_programs().join(name).with_extension(env::consts::EXE_EXTENSION);
    assert!(path.exists(), "{} is not built: use tests/run, or run `cargo build --workspace` first", path.display());
    let mut command = Command::new(path);
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    // Mesa complains on standard error when this is unset.
    command.env("XDG_RUNTIME_DIR", env::temp_dir()).env("XDG_DATA_HOME", new_data_folder());
    command
}

/// A path in the build's folder at which there is nothing yet.
fn new_data_folder() -> PathBuf {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    // Relaxed has no partner: the values need only differ.
    let name = format!("{}-{}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
    let folder = built_programs().join("test-data").join(name);
    // An earlier run may have had the same process id.
    std::fs::remove_dir_all(&folder).ok();
    folder
}

/// Where cargo puts the programs of this test's profile. With `build.build-dir` set, the test itself is elsewhere.
fn built_programs() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let output = succeed(Command::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version", "1"]));
        let metadata: Value = serde_json::from_slice(&output.stdout).expect("cargo prints JSON");
        let folder = |key: &str| Path::new(metadata[key].as_str().expect("cargo names its folders"));
        let test = env::current_exe().expect("the test has a path");
        let profile = test.ancestors().nth(2).expect("tests run from PROFILE/deps");
        // `--target-dir` on the command line moves both, and the metadata does not know of it.
        profile
            .strip_prefix(folder("build_directory"))
            .map_or(profile.into(), |rest| folder("target_directory").join(rest))
    })
}

/// `groveback` with these space-separated arguments.
pub fn groveback(arguments: &str) -> Command {
    let mut command = program("groveback");
    command.args(arguments.split_whitespace());
    command
}

/// Runs a command that must succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().expect("the program starts");
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    output
}

/// Runs a command that must succeed, and returns what it writes to `--report`.
#[track_caller]
pub fn report(command: &mut Command) -> Value {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let path = folder.path().join("report.json");
    succeed(command.arg("--report").arg(&path));
    read_json(&path)
}

/// The contents of a JSON file.
#[track_caller]
pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).expect("the file was written")).expect("the file is JSON")
}

/// The number at a path such as `/debris/spawned`.
#[track_caller]
pub fn number(json: &Value, path: &str) -> f64 {
    json.pointer(path).and_then(Value::as_f64).unwrap_or_else(|| panic!("no number at {path} in {json:#}"))
}

/// Whether the game finds a graphics adapter. A test that needs one returns early without it.
pub fn has_adapter() -> bool {
    static MISSING: OnceLock<Option<String>> = OnceLock::new();
    let missing = MISSING.get_or_init(|| {
        let probe = groveback("--offscreen --frames 1 --size 8x8 --scale 0.01").output().expect("the game starts");
        Some(String::from_utf8_lossy(&probe.stderr).into_owned()).filter(|text| text.contains("no graphics adapter"))
    });
    missing.as_deref().inspect(|cause| skip(cause)).is_none()
}

/// Notes that a test cannot run here. Under `HEMIOLA_REQUIRE_GPU=1` that is a failure.
fn skip(cause: &str) {
    assert!(env::var_os("HEMIOLA_REQUIRE_GPU").is_none_or(|value| value != "1"), "this test must not skip: {cause}");
    eprintln!("skipped: {cause}");
}
