//! Mistakes on the command line, and machines that lack a display or an adapter.

use std::{fs, process::Command};

#[cfg(target_os = "linux")]
use hemiola_tests::{Picture, has_adapter};
use hemiola_tests::{Running, groveback, read_json, succeed};

/// A run that would take hours, so an error that comes back was found before it.
const ENDLESS: &str = "--scene herd --strategy naive --frames 4000000000";

/// The one line that a failing command prints.
#[track_caller]
pub fn one_line_error(command: &mut Command, status: i32) -> String {
    let (exit, text) = Running::start(command).finish();
    assert_eq!(exit.code(), Some(status), "{command:?}: {text}");
    assert!(text.starts_with("error: ") && text.lines().count() == 1, "{command:?}: {text}");
    text
}

fn hide_drivers(command: &mut Command) -> &mut Command {
    command.env("WGPU_BACKEND", "noop")
}

#[test]
fn bad_flags_get_one_line_that_names_the_mistake() {
    let mistakes = [
        ("--scene forest", "meadow, herd, harvest"),
        ("--strategy fast", "priority-async"),
        ("--sede 3", "--seed"),
        ("--size 1280", "1280x720"),
        ("--size 0x100", "1 to 8192"),
        ("--size 99999x100", "1 to 8192"),
        ("--scale 0", "scale"),
        ("--scale -1", "scale"),
        ("--scale NaN", "scale"),
        ("--scale 1e9", "scale"),
        ("--frames 0", "--frames"),
        ("--workers -2", "--workers"),
        ("--workers 100000", "workers"),
        ("--target-fps 0", "--target-fps"),
        ("--quality ultra", "auto, low, medium, high"),
        ("--headless --offscreen", "--offscreen"),
        ("--headless --screenshot a.png", "--screenshot"),
        ("--report", "--report"),
    ];
    for (flags, hint) in mistakes {
        let line = one_line_error(&mut groveback(&format!("{ENDLESS} {flags}")), 2);
        assert!(line.contains(hint), "{flags}: {line}");
    }
}

#[test]
fn unwritable_outputs_are_found_before_the_run() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("file"), "kept").unwrap();
    for flag in ["--report", "--trace", "--screenshot"] {
        for path in ["missing/out", ".", "new/", "file/out"] {
            let line = one_line_error(groveback(ENDLESS).args([flag, path]).current_dir(&folder), 1);
            assert!(line.contains(&format!("cannot write {path}")), "{line}");
        }
    }
    let line =
        one_line_error(groveback(ENDLESS).args(["--report", "file", "--trace", "./file"]).current_dir(&folder), 1);
    assert!(line.contains("both --report and --trace"), "{line}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a check left a file behind");
    assert_eq!(fs::read_to_string(folder.path().join("file")).unwrap(), "kept");
}

#[test]
fn an_output_replaces_only_its_own_kind_unless_forced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    let mut flags = vec!["--headless --report", "--headless --trace", "--headless --graph"];
    flags.extend(hemiola_tests::has_adapter().then_some("--offscreen --size 16x9 --quality low --screenshot"));
    fs::write(&path, "{\"version\": 1, \"hut\": \"mine\"}").unwrap();
    // Each finds the output of the one before.
    for flags in flags {
        let before = fs::read(&path).unwrap();
        assert!(one_line_error(groveback(&format!("{ENDLESS} {flags}")).arg(&path), 1).contains("--force"));
        assert_eq!(fs::read(&path).unwrap(), before);
        succeed(groveback(&format!("--scale 0.01 --frames 1 --force {flags}")).arg(&path));
        succeed(groveback(&format!("--scale 0.01 --frames 1 {flags}")).arg(&path));
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_the_report_and_the_trace() {
    let folder = tempfile::tempdir().unwrap();
    let mut game =
        groveback("--headless --scale 0.01 --map stonewatch --frames 4000000000 --report r.json --trace t.json");
    let mut game = Running::start(game.current_dir(&folder));
    game.wait_for("Welcome to");
    game.interrupt();
    let (status, said) = game.finish();
    assert!(status.success() && said.contains("state hash"), "{status}: {said}");
    assert!(hemiola_tests::number(&read_json(&folder.path().join("r.json")), "/frames") > 0.0);
    assert!(read_json(&folder.path().join("t.json"))["traceEvents"].is_array());
}

#[cfg(unix)]
#[test]
fn a_report_goes_through_a_link_or_into_a_pipe() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("real.json"), "").unwrap();
    std::os::unix::fs::symlink("real.json", folder.path().join("link.json")).unwrap();
    succeed(groveback("--headless --frames 2 --report link.json").current_dir(&folder));
    assert_eq!(read_json(&folder.path().join("real.json"))["frames"], 2);
    let output = succeed(&mut groveback("--headless --frames 2 --report /dev/fd/2"));
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&output.stderr).unwrap()["frames"], 2);
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_it_saves_a_picture_of_the_tour() {
    if !has_adapter() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let output = succeed(groveback("--frames 3 --size 160x90 --overlay --report report.json").current_dir(&folder));
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains("no display") && said.contains("groveback.png"), "{said}");
    assert!(said.contains("warning: --overlay does nothing"), "{said}");
    assert_eq!(read_json(&folder.path().join("report.json"))["mode"], "offscreen");
    assert!(Picture::open(&folder.path().join("groveback.png")).colors() > 200);
}

#[test]
fn without_an_adapter_it_simulates_unless_a_picture_was_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let output = succeed(hide_drivers(&mut groveback("--frames 3 --report report.json")).current_dir(&folder));
    assert!(String::from_utf8_lossy(&output.stderr).contains("mesa-vulkan-drivers"));
    assert!(String::from_utf8_lossy(&output.stdout).contains("state hash"));
    assert_eq!(read_json(&folder.path().join("report.json"))["mode"], "headless");
    for flags in ["--offscreen", "--screenshot a.png"] {
        let line = one_line_error(hide_drivers(&mut groveback(flags)).current_dir(&folder), 1);
        assert!(line.contains("--headless"), "{line}");
    }
}

#[test]
fn a_reader_that_has_left_costs_neither_the_run_nor_its_report() {
    let folder = tempfile::tempdir().unwrap();
    let (_, pipe) = std::io::pipe().unwrap();
    let mut game = groveback("--frames 3 --report report.json");
    let status = hide_drivers(&mut game).current_dir(&folder).stdout(pipe.try_clone().unwrap()).stderr(pipe).status();
    assert!(status.unwrap().success());
    assert_eq!(read_json(&folder.path().join("report.json"))["frames"], 3);
}
