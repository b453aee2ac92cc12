//! What the game draws without a window.

use hemiola_tests::{Picture, groveback, has_adapter, number, read_json, report};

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
    assert!((1.0..=48e6).contains(&number(&report, "/foliage/gpu_bytes")));
    assert!(number(&report, "/foliage/ground_plants") > 5e7 && number(&report, "/foliage/dropped/max") == 0.0);
}

#[test]
fn the_hash_is_the_same_for_any_workers_and_frames_in_flight() {
    if !has_adapter() {
        return;
    }
    let scene = "--scene stampede --scale 0.1 --target-fps 500 --strategy all-cores --deterministic --frames 70";
    let expected = report(&mut groveback(&format!("{scene} --headless --workers 0")));
    assert!(number(&expected, "/animals_startled") > 100.0);
    for (workers, in_flight) in [(0, 3), (1, 1), (3, 2)] {
        let flags =
            format!("--offscreen --size 64x36 --draw-from 55 --workers {workers} --frames-in-flight {in_flight}");
        assert_eq!(
            report(&mut groveback(&format!("{scene} {flags}")))["state_hash"],
            expected["state_hash"],
            "{flags}"
        );
    }
}

#[test]
fn drawing_is_in_the_graph_and_overlaps_the_ticks() {
    if !has_adapter() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let flags =
        "--offscreen --size 64x36 --scene herd --scale 0.1 --frames 60 --workers 2 --graph g.dot --trace t.json";
    let report = report(groveback(flags).current_dir(&folder));
    let graph = std::fs::read_to_string(folder.path().join("g.dot")).unwrap();
    let trace = read_json(&folder.path().join("t.json"));
    let spans = |name: &str| -> Vec<(f64, f64)> {
        let zones = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["name"] == name);
        zones.map(|zone| (number(zone, "/ts"), number(zone, "/ts") + number(zone, "/dur"))).collect()
    };
    let jobs = "input,hear the server,update map,pose creatures,move player,tick animals,spawn debris,\
                update crowds,place props,encode,submit";
    for job in jobs.split(',') {
        assert!(graph.contains(&format!("label=\"{job}\\n")) && spans(job).len() == 60, "{job}");
    }
    // A trace lists its zones by thread, not by frame.
    let ticks = spans("tick animals");
    assert!(spans("encode").iter().any(|encode| ticks.iter().any(|ticks| encode.0 < ticks.1 && ticks.0 < encode.1)));
    assert!(number(&report, "/graph/jobs") >= 12.0 && (0.0..=1.0).contains(&number(&report, "/graph/covered_share")));
    assert!(number(&report, "/cpu_ms/max") <= number(&report, "/frame_ms/max") && number(&report, "/gpu_ms/p50") > 0.0);
}

#[test]
fn the_tick_view_is_green_around_the_player_and_red_far_off() {
    if !has_adapter() {
        return;
    }
    let flags = format!("{STILL} --scene stampede --tick-view --target-fps 144 --frames 50 --draw-from 50");
    let picture = Picture::taken_by(&mut groveback(&flags));
    // Of the bright pixels in some rows of the picture's middle, the share that is more green than red.
    let green = |rows: std::ops::Range<usize>| {
        let pixels = rows.flat_map(|row| &picture.pixels[320 * row..][145..175]);
        let bright: Vec<_> = pixels.filter(|pixel| pixel[0].max(pixel[1]) > 170).collect();
        assert!(bright.len() > 20);
        bright.iter().filter(|pixel| pixel[1] > pixel[0]).count() as f32 / bright.len() as f32
    };
    assert!(green(95..120) > 0.8 && green(10..35) < 0.5, "{} and {}", green(95..120), green(10..35));
}
