//! What the game draws without a window.

use hemiola_tests::{Picture, groveback, has_adapter, number, report};

const STILL: &str = "--offscreen --deterministic --size 320x180 --quality low";

#[test]
fn a_harvest_changes_the_picture_where_the_plants_stood() {
    if !has_adapter() {
        return;
    }
    // `harvest` is `meadow` but for the harvest, so their pictures differ by nothing else.
    let pair = |frames: u32| {
        ["meadow", "harvest"].map(|scene| {
            let flags = format!("{STILL} --scene {scene} --frames {frames} --draw-from {frames}");
            Picture::taken_by(&mut groveback(&flags))
        })
    };
    let [meadow, before] = pair(58);
    assert!(meadow.colors() > 500 && meadow == before);
    // By then the debris is gone.
    let [meadow, after] = pair(250);
    let changed = meadow.differences(&after);
    let share = changed.len() as f32 / meadow.pixels.len() as f32;
    assert!((0.01..0.4).contains(&share), "{share} of the picture changed");
    let on_the_creature = changed.iter().filter(|[x, y]| (0.15..0.85).contains(x) && *y < 0.8).count();
    assert!(on_the_creature * 10 >= changed.len() * 9, "{on_the_creature} of {} changes", changed.len());
}

#[test]
fn drawing_does_not_change_the_simulation() {
    if !has_adapter() {
        return;
    }
    let [drawn, simulated] = ["--offscreen --size 64x36", "--headless"]
        .map(|mode| report(&mut groveback(&format!("{mode} --scene harvest --deterministic --frames 70"))));
    assert_eq!(drawn["state_hash"], simulated["state_hash"]);
    assert!(drawn["mode"] == "offscreen" && drawn["adapter"].is_string());
}

#[test]
fn culling_draws_a_part_of_what_no_cull_draws() {
    if !has_adapter() {
        return;
    }
    let [culled, whole] =
        ["", "--no-cull"].map(|flag| report(&mut groveback(&format!("{STILL} --scale 0.3 --frames 4 {flag}"))));
    let (some, all) = (number(&culled, "/foliage/drawn/max"), number(&whole, "/foliage/drawn/max"));
    assert!(100.0 < some && some < all / 2.0, "{some} and {all}");
    assert!(all > 0.5 * number(&whole, "/foliage/plants"));
}

#[test]
fn a_million_plants_take_few_bytes_and_few_draw_calls() {
    if !has_adapter() {
        return;
    }
    let report = report(&mut groveback("--offscreen --scene herd --size 640x360 --quality medium --frames 4"));
    assert!(number(&report, "/foliage/drawn/max") >= 2000.0);
    assert!((1.0..=64.0).contains(&number(&report, "/foliage/draw_calls/max")));
    assert!((1.0..=16e6).contains(&number(&report, "/foliage/gpu_bytes")));
}
