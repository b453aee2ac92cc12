//! A driver that returns `VK_ERROR_DEVICE_LOST`, from each of the calls in which a real one does.

use std::{fs, process::Command, sync::LazyLock};

use hemiola_tests::{Display, Running, groveback, has_adapter, number, read_json, succeed};
use tempfile::{TempDir, tempdir};

const SMALL: &str = "--size 160x90 --scale 0.05 --quality low --frames 100000 --report r.json --trace t.json";

/// The manifest by which Vulkan's loader finds `failing_driver.rs`.
static DRIVER: LazyLock<String> = LazyLock::new(|| {
    let library = concat!(env!("CARGO_TARGET_TMPDIR"), "/libfailing_driver.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/game/failing_driver.rs");
    succeed(Command::new("rustc").args(["--edition=2024", "--crate-type=cdylib", source, "-o", library]));
    let driver = serde_json::json!({ "library_path": library, "api_version": "1.1.0" });
    let manifest = format!("{library}.json");
    fs::write(&manifest, serde_json::json!({ "file_format_version": "1.0.0", "ICD": driver }).to_string()).unwrap();
    manifest
});

/// Plays until the device is lost in this call, and checks the message and the outputs.
#[track_caller]
fn lose_device(command: &mut Command, call: &str) -> TempDir {
    let folder = tempdir().unwrap();
    command.env("VK_ICD_FILENAMES", &*DRIVER).env("VK_DRIVER_FILES", &*DRIVER).env("LOSE_DEVICE_AT", call);
    let (status, said) = Running::start(command.current_dir(&folder)).finish();
    let explained = said.contains("error: the graphics device was lost") && !said.contains("panicked");
    assert!(status.code() == Some(1) && explained, "{call}: {status}: {said}");
    assert!(number(&read_json(&folder.path().join("r.json")), "/frames") > 0.0, "{call}");
    assert!(read_json(&folder.path().join("t.json"))["traceEvents"].is_array(), "{call}");
    folder
}

#[test]
fn offscreen_it_ends_with_a_message_and_its_outputs() {
    if has_adapter() {
        for call in ["vkQueueSubmit:8", "vkWaitSemaphores:8", "vkWaitSemaphores:9", "vkGetSemaphoreCounterValue:20"] {
            lose_device(&mut groveback(&format!("--offscreen {SMALL} --screenshot s.png")), call);
        }
    }
}

#[test]
fn in_a_window_it_ends_with_a_message_and_its_outputs() {
    let Some(display) = Display::start() else { return };
    for call in [
        "vkQueueSubmit:12",
        "vkQueueSubmit:13",
        "vkWaitSemaphores:12",
        "vkAcquireNextImageKHR:5",
        "vkQueuePresentKHR:5",
    ] {
        lose_device(groveback(SMALL).env("DISPLAY", display.name()), call);
    }
}

#[test]
fn under_the_autoplayer_it_is_a_crash() {
    if has_adapter() {
        let folder =
            lose_device(&mut groveback(&format!("autoplay --out out --offscreen {SMALL}")), "vkQueueSubmit:12");
        let page = fs::read_to_string(folder.path().join("out/report.html")).unwrap();
        assert!(page.contains("<h1>Failed") && page.contains("1 × failure</b> the graphics device was lost"));
    }
}
