//! The window, under a virtual display with real key and mouse input.

use std::process::ExitStatus;

use hemiola_tests::{Display, Picture, Running, groveback, number, read_json};
use serde_json::Value;
use tempfile::TempDir;

/// The game in a window that has the focus.
pub struct Window {
    pub game: Running,
    pub display: Display,
    id: String,
    folder: TempDir,
}

pub struct Closed {
    status: ExitStatus,
    pub said: String,
    folder: TempDir,
}

impl Window {
    pub fn open(flags: &str) -> Option<Self> {
        Self::open_with(flags, 1)
    }

    fn open_with(flags: &str, pixels_per_point: u32) -> Option<Self> {
        let (display, folder) = (Display::start()?, tempfile::tempdir().unwrap());
        let mut command = groveback(&format!("--size 640x400 --scale 0.3 --report r.json --screenshot s.png {flags}"));
        command.env("DISPLAY", display.name()).env("WINIT_X11_SCALE_FACTOR", pixels_per_point.to_string());
        let mut game = Running::start(command.current_dir(&folder));
        game.wait_for("Playing in a window");
        let id = display.xdotool("search --sync --onlyvisible --name Groveback");
        display.xdotool(&format!("windowfocus --sync {id}"));
        Some(Self { game, display, id, folder })
    }

    /// Sends `input` again and again, until the game answers with `text`.
    #[track_caller]
    pub fn insist(&mut self, input: &str, text: &str) -> String {
        let input = input.replace("WINDOW", &self.id);
        self.game.repeat_until(text, || drop(self.display.xdotool(&input)))
    }

    pub fn quit(self) -> Closed {
        self.display.xdotool("key ctrl+q");
        let closed = self.wait();
        assert!(closed.status.success(), "{}", closed.said);
        closed
    }

    pub fn wait(self) -> Closed {
        let (status, said) = self.game.finish();
        Closed { status, said, folder: self.folder }
    }
}

impl Closed {
    pub fn report(&self) -> Value {
        read_json(&self.folder.path().join("r.json"))
    }

    fn picture(&self) -> Picture {
        Picture::open(&self.folder.path().join("s.png"))
    }
}

#[test]
fn keys_and_mouse_climb_harvest_and_build() {
    let Some(mut window) = Window::open("") else { return };
    window.display.xdotool("key e");
    window.insist("key f", "wood");
    // The last row of the inventory, through its button.
    window.display.xdotool("key Tab");
    window.insist("mousemove --window WINDOW 605 366 click 1", "food");
    window.display.xdotool("key Tab key 1");
    window.insist("mousemove --window WINDOW 320 230 click 1", "Built a lantern");
    let report = window.quit().report();
    assert_eq!(report["mode"], "window");
    assert_eq!(report["player"]["riding"], true);
    assert!(number(&report, "/player/structures") >= 1.0 && number(&report, "/player/pack/wood") > 0.0);
    assert!(number(&report, "/debris/spawned") > 0.0);
}

#[test]
fn walking_away_puts_the_creature_out_of_reach_and_leaves_the_grass_to_mow() {
    let Some(mut window) = Window::open("") else { return };
    window.display.xdotool("keydown shift keydown s");
    window.insist("key f", "No creature is in reach");
    window.insist("key g", "fibre");
    assert_eq!(window.quit().report()["player"]["riding"], false);
}

#[test]
fn it_plays_on_after_resizing_hiding_and_losing_its_surface() {
    let Some(mut window) = Window::open("--rehearse lost-surface") else { return };
    window.display.xdotool("key e");
    window.game.wait_for("surface was lost");
    for change in
        ["windowsize --sync ID 1 1", "windowunmap --sync ID", "windowmap --sync ID", "windowsize --sync ID 501 333"]
    {
        window.display.xdotool(&change.replace("ID", &window.id));
    }
    window.insist("windowfocus --sync WINDOW key f", "Harvested");
    let picture = window.quit().picture();
    assert!(picture.size == [501, 333] && picture.colors() > 500);
}

#[test]
fn a_dense_screen_gets_more_pixels() {
    let Some(window) = Window::open_with("--size 300x200", 2) else { return };
    assert_eq!(window.quit().picture().size, [600, 400]);
}

#[test]
fn the_overlay_switches_the_strategy_while_it_runs() {
    let Some(mut window) = Window::open("--overlay") else { return };
    window.insist(
        "mousemove --window WINDOW 50 112 click 1 sleep 0.3 mousemove --window WINDOW 40 129 click 1",
        "Strategy: naive",
    );
    let report = window.quit().report();
    assert_eq!((&report["strategy"], &report["tick_sets"][0]["budget_ms"]), (&"naive".into(), &Value::Null));
}

#[test]
fn a_lost_device_ends_with_a_message_and_a_report() {
    let Some(display) = Display::start() else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut command = groveback("--size 160x90 --rehearse lost-device --report r.json");
    let (status, said) = Running::start(command.env("DISPLAY", display.name()).current_dir(&folder)).finish();
    assert!(status.code() == Some(1) && said.contains("error: the graphics device was lost"), "{status}: {said}");
    assert_eq!(read_json(&folder.path().join("r.json"))["frames"], 10);
}

#[test]
fn a_surface_that_cannot_be_configured_is_explained_and_the_tour_is_played_offscreen() {
    let Some(display) = Display::start() else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut command =
        groveback("--size 64x36 --scale 0.1 --quality low --frames 3 --rehearse bad-surface --report r.json");
    let (status, said) = Running::start(command.env("DISPLAY", display.name()).current_dir(&folder)).finish();
    assert!(status.success() && said.contains("its surface cannot be configured"), "{status}: {said}");
    assert_eq!(read_json(&folder.path().join("r.json"))["mode"], "offscreen");
}

#[test]
fn one_key_goes_round_the_strategies_and_another_sounds_the_horn() {
    let Some(mut window) = Window::open("--scene stampede --scale 0.05") else { return };
    for strategy in ["batched", "bands", "as many as the budget allows", "batched"] {
        window.display.xdotool("key b");
        window.game.wait_for(strategy);
    }
    window.insist("key h", "The horn");
    assert!(number(&window.quit().report(), "/stats/game~1animals startled/max") > 20.0);
}

#[test]
fn one_key_calls_the_stampede_to_the_meadow_and_its_horn_sounds() {
    let Some(mut window) = Window::open("--scale 0.05 --quality low --size 320x180") else { return };
    window.display.xdotool("key c");
    window.game.wait_for("The herd is here");
    window.insist("key h", "The horn");
    let report = window.quit().report();
    assert_eq!(number(&report, "/tick_sets/0/objects"), 2700.0);
    assert!(number(&report, "/stats/game~1animals startled/max") > 20.0);
}

#[test]
fn travel_compiles_no_pipeline_again() {
    let Some(mut window) = Window::open("--quality low --size 160x90 --trace t.json") else { return };
    for map in ["stonewatch", "whisperwood", "greenhollow", "stonewatch", "whisperwood"] {
        window.display.xdotool("key t");
        window.game.wait_for(&format!("Welcome to {map}"));
    }
    let trace = read_json(&window.quit().folder.path().join("t.json"));
    let times = |name: &str| -> Vec<f64> {
        let named = |event: &&Value| event["name"].as_str().is_some_and(|text| text.starts_with(name));
        trace["traceEvents"].as_array().unwrap().iter().filter(named).map(|event| number(event, "/ts")).collect()
    };
    // A map may need a pipeline that the others did not, so only the return to one counts.
    let (compiled, arrivals) = (times("compile pipeline"), times("Welcome to"));
    assert!(arrivals.len() == 5 && !compiled.is_empty() && compiled.iter().all(|&time| time < arrivals[2]));
}

#[test]
fn it_can_be_played_under_wayland() {
    let Some(display) = Display::start() else { return };
    display.with_weston(|folder, _| {
        let mut command = groveback("--size 320x180 --scale 0.1 --quality low --report r.json");
        command.env("XDG_RUNTIME_DIR", folder).env("WAYLAND_DISPLAY", "wayland");
        let mut game = Running::start(command.current_dir(folder));
        game.wait_for("Playing in a window");
        game.repeat_until("The horn", || drop(display.xdotool("key h")));
        display.xdotool("key ctrl+q");
        let (status, said) = game.finish();
        assert!(status.success(), "{said}");
        assert!(number(&read_json(&folder.join("r.json")), "/foliage/drawn/max") > 0.0);
    });
}

#[cfg(unix)]
#[test]
fn a_crash_of_weston_starts_it_again_and_a_failure_of_the_test_does_not() {
    let Some(display) = Display::start() else { return };
    let mut tries = 0;
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        display.with_weston(|_, weston| {
            tries += 1;
            if tries == 1 {
                weston.signal("KILL");
            }
            panic!("try {tries} fails");
        });
    }));
    assert!(outcome.is_err() && tries == 2, "{tries}");
}
