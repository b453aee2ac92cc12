//! `groveback autoplay`: the real game under the autoplayer.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use hemiola_tests::{Running, groveback, has_adapter, number, read_json, succeed};
use serde_json::Value;
use tempfile::tempdir;

#[cfg(unix)]
use crate::command_line::one_line_error;
use crate::multiplayer::serve;

/// Few animals and no threads, so that minutes of game time pass in a moment.
const SMALL: &str = "--scale 0.01 --workers 0 --strategy batched --deterministic";

fn autoplay(out: &Path, flags: &str) -> Command {
    let mut command = groveback(&format!("autoplay {SMALL} {flags}"));
    command.arg("--out").arg(out);
    command
}

fn maps(out: &Path) -> Vec<Value> {
    read_json(&out.join("coverage.json"))["maps"].as_array().unwrap().clone()
}

fn page(out: &Path) -> String {
    fs::read_to_string(out.join("report.html")).unwrap()
}

/// The highest value that the first run recorded of a figure.
fn highest(out: &Path, figure: &str) -> f64 {
    let run = read_json(&out.join("runs/000001.json"));
    let series = run["chart"]["series"].as_array().unwrap().iter().find(|series| series["name"] == figure);
    number(series.unwrap_or_else(|| panic!("{figure} was not recorded")), "/highest")
}

#[test]
fn it_harvests_and_builds_on_its_way_through_every_map() {
    let out = tempdir().unwrap();
    succeed(&mut autoplay(out.path(), "--headless --step-ms 100 --passes 1 --pass-at 8 --fail-if coverage<8%"));
    let maps = maps(out.path());
    let names: Vec<_> = maps.iter().map(|map| map["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["greenhollow", "stonewatch", "whisperwood"]);
    assert!(maps.iter().all(|map| map["passes"] == 1 && number(map, "/covered") < 0.1), "{maps:?}");
    let run = read_json(&out.path().join("runs/000001.json"));
    assert_eq!((number(&run, "/seconds") * 10.0).round(), number(&run, "/frames"));
    for figure in ["autoplay/harvests", "autoplay/builds", "world/loaded cells"] {
        assert!(highest(out.path(), figure) > 0.0, "{figure}");
    }
}

#[test]
fn a_scene_without_maps_is_one_open_map() {
    let out = tempdir().unwrap();
    let output = autoplay(out.path(), "--headless --scene herd --frames 600 --fail-if coverage<95%").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("error: --fail-if coverage<95%"));
    assert!(matches!(&maps(out.path())[..], [map] if map["name"] == "herd" && number(map, "/covered") > 0.0));
    assert!(page(out.path()).contains("Failed"));
}

#[test]
fn a_changed_map_starts_again_and_the_others_go_on() {
    let (out, worlds) = (tempdir().unwrap(), tempdir().unwrap());
    let save = |name: &str, side: u32| {
        fs::create_dir_all(worlds.path().join(name)).unwrap();
        let text = format!("format = 1\nname = \"{name}\"\n[navigation]\nbounds = [0, 0, {side}, 32]\n");
        fs::write(worlds.path().join(name).join("world.toml"), text).unwrap();
    };
    let play = |flags: &str| {
        succeed(autoplay(out.path(), &format!("--headless {flags}")).arg("--world").arg(worlds.path()));
        maps(out.path()).iter().map(|map| number(map, "/passes")).collect::<Vec<_>>()
    };
    save("east", 32);
    save("west", 32);
    assert_eq!(play("--passes 1"), [1.0, 1.0]);
    assert_eq!(play("--passes 2 --map West"), [1.0, 3.0]);
    save("east", 40);
    assert_eq!(play("--frames 5"), [0.0, 3.0]);
}

#[test]
fn an_injected_hitch_and_spike_get_clips_that_name_them() {
    let out = tempdir().unwrap();
    let mode = if has_adapter() { "--offscreen --size 64x36 --quality low --draw-from 100" } else { "--headless" };
    let flags = "--frames 150 --inject hitch@2 --inject spike@2.3 --clip-length 0.2 --clip-after 0.1 --hitch-ms 140";
    succeed(&mut autoplay(out.path(), &format!("{mode} {flags}")));
    let clips: Vec<_> = fs::read_dir(out.path().join("clips")).unwrap().map(|clip| clip.unwrap().path()).collect();
    for (cause, seconds) in [("injected hitch", 2.0), ("injected spike", 2.3)] {
        let names_it = |clip: &&PathBuf| read_json(&clip.join("clip.json")).to_string().contains(cause);
        let clip = clips.iter().find(names_it).unwrap_or_else(|| panic!("no clip names the {cause}"));
        let notes = read_json(&clip.join("clip.json"));
        assert!((number(&notes, "/from")..number(&notes, "/to")).contains(&(seconds + 0.01)), "{notes}");
        assert!(clip.join("trace.json").exists() && clip.join("memory.txt").exists());
        assert_eq!(clip.join("clip.png").exists(), has_adapter());
        assert!(page(out.path()).contains(cause));
    }
}

#[test]
fn a_supervised_game_goes_on_after_each_panic_and_then_fails() {
    let out = tempdir().unwrap();
    let flags = "--headless --supervise --frames 700 --inject panic@5 --seed 7 --map stonewatch";
    let (status, said) = Running::start(&mut autoplay(out.path(), flags)).finish();
    assert!(status.code() == Some(1) && said.contains("error: crashes>0: crashes was 2"), "{status}: {said}");
    let crash = read_json(&out.path().join("crashes/000002.json"));
    assert!(crash["seed"] == 7 && crash["last"]["moment"]["place"]["map"] == "stonewatch", "{crash:#}");
    assert!(page(out.path()).contains("2 × panic</b> an injected panic"));
    assert!(number(&maps(out.path())[0], "/walked") > 80.0, "no single run walks more than 43 m");
}

#[test]
fn a_crash_without_a_supervisor_is_recorded_and_the_report_says_how_to_repeat_it() {
    let out = tempdir().unwrap();
    let flags = "--headless --frames 200 --inject panic@2 --build abc123 --fail-if stuck>9";
    assert_eq!(autoplay(out.path(), flags).output().unwrap().status.code(), Some(1));
    for text in ["<h1>Failed", "1 × panic</b> an injected panic", "abc123; version", "--fail-if &#39;stuck&gt;9&#39;"]
    {
        assert!(page(out.path()).contains(text), "{text}");
    }
    let aborting = "--headless --frames 4000000000 --save-interval 0.05 --inject abort@30";
    assert!(!autoplay(out.path(), aborting).output().unwrap().status.success());
    let said = succeed(&mut autoplay(out.path(), "--headless --frames 5")).stdout;
    assert!(String::from_utf8_lossy(&said).contains("crashes 2,"));
}

#[cfg(unix)]
#[test]
fn a_second_autoplayer_is_refused_and_ctrl_c_ends_the_first_with_a_report() {
    let out = tempdir().unwrap();
    let mut first = Running::start(&mut autoplay(out.path(), "--headless --supervise --pass-at 1"));
    first.wait_for("pass 1 of");
    assert!(one_line_error(&mut autoplay(out.path(), "--headless"), 1).contains("another autoplayer is using"));
    first.interrupt();
    let (status, said) = first.finish();
    assert!(status.success() && said.contains("crashes 0"), "{status}: {said}");
    assert!(page(out.path()).contains("greenhollow"));
}

#[test]
fn it_travels_between_a_servers_maps_and_reports_when_the_server_dies() {
    let folder = tempdir().unwrap();
    let (server, address) = serve(folder.path(), "");
    let out = folder.path().join("out");
    let mut client = Running::start(&mut autoplay(&out, &format!("--headless --connect {address} --stay 1")));
    client.wait_for("Welcome to whisperwood");
    drop(server);
    let (status, said) = client.finish();
    assert!(status.code() == Some(1) && said.contains("lost the server"), "{status}: {said}");
    assert!(maps(&out).iter().all(|map| number(map, "/covered") > 0.0));
    assert!(page(&out).contains("connected") && page(&out).contains("<h1>Failed"));
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_it_knows_no_tour_and_writes_only_to_its_folder() {
    let folder = tempdir().unwrap();
    let output = succeed(autoplay("out".as_ref(), "--frames 2 --size 64x36").current_dir(&folder));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    for said in [output.stderr, succeed(&mut groveback("autoplay --help")).stdout] {
        let said = String::from_utf8_lossy(&said);
        assert!(said.contains("the game") && !said.contains("tour"), "{said}");
    }
}
