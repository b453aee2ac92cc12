//! The game's looks, against the reference pictures in `tests/pictures`.
//!
//! After a change that is meant to show, `HEMIOLA_RETAKE=1` replaces them. Look at them before you commit.

use std::path::Path;

use hemiola_tests::{Picture, groveback, has_adapter, number, report, succeed};

/// Drivers disagree about single blades of grass, so pictures are compared in blocks of this many pixels a side.
const BLOCK: usize = 8;

fn blocks(picture: &Picture) -> Vec<[f32; 3]> {
    let [width, height] = picture.size.map(|side| side as usize);
    let mut sums = vec![[0.0; 3]; width / BLOCK * (height / BLOCK)];
    for (index, pixel) in picture.pixels.iter().enumerate() {
        let sum = &mut sums[index / width / BLOCK * (width / BLOCK) + index % width / BLOCK];
        sum.iter_mut().zip(pixel).for_each(|(sum, &value)| *sum += f32::from(value) / (BLOCK * BLOCK) as f32);
    }
    sums
}

/// The share of the blocks in which some channel is off by more than 10 of 255.
fn difference(ours: &Picture, theirs: &Picture) -> f32 {
    assert_eq!(ours.size, theirs.size);
    let (ours, theirs) = (blocks(ours), blocks(theirs));
    let changed = ours.iter().zip(&theirs).filter(|(a, b)| a.iter().zip(*b).any(|(a, b)| (a - b).abs() > 10.0));
    changed.count() as f32 / ours.len() as f32
}

/// Returns the picture, if there is an adapter to draw it.
fn matches_reference(name: &str, frames: u32, flags: &str) -> Option<Picture> {
    has_adapter().then_some(())?;
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("pictures/{name}.png"));
    // With hardly any animals, a change to their behaviour leaves the pictures alone.
    let still = "--offscreen --deterministic --size 256x144 --scale 0.01";
    let flags = format!("{still} --frames {frames} --draw-from {frames} {flags}");
    if std::env::var_os("HEMIOLA_RETAKE").is_some() {
        succeed(groveback(&flags).arg("--screenshot").arg(&path));
    }
    let picture = Picture::taken_by(&mut groveback(&flags));
    let share = difference(&picture, &Picture::open(&path));
    assert!(share < 0.03, "`groveback {flags}` differs from {} in {:.0}% of its area", path.display(), 100.0 * share);
    Some(picture)
}

#[test]
fn the_meadow_at_high_quality_has_deep_shade_and_no_bare_ground_near_the_camera() {
    let Some(picture) = matches_reference("meadow-high", 60, "--quality high") else { return };
    let dark = picture.pixels.iter().filter(|pixel| pixel.iter().all(|&channel| channel < 64)).count();
    assert!(dark * 50 > picture.pixels.len(), "{dark} pixels are dark");
    // A plane is smooth from one pixel to the next, and grass is not.
    for (index, run) in picture.pixels[256 * 116..].chunks(32).enumerate() {
        let roughness: u32 = run.windows(2).map(|pair| u32::from(pair[0][1].abs_diff(pair[1][1]))).sum();
        assert!(roughness > 32, "row {} is bare from column {}", 116 + index / 8, index % 8 * 32);
    }
}

#[test]
fn a_harvest_in_mid_air_at_medium_quality() {
    matches_reference("harvest-medium", 100, "--quality medium --scene harvest");
}

#[test]
fn the_garden_from_above_at_low_quality() {
    matches_reference("garden-low", 700, "--quality low");
}

#[test]
fn high_quality_keeps_to_its_geometry_and_reports_what_the_driver_counts() {
    if !has_adapter() {
        return;
    }
    // The meadow from the ground and when riding, and the herd.
    for (scene, frame, triangles, vertices) in
        [("meadow", 150, 1.0e6, 2.2e6), ("meadow", 700, 1.0e6, 2.2e6), ("herd", 30, 1.6e6, 3.5e6)]
    {
        let flags = format!(
            "--offscreen --deterministic --quality high --size 1920x1080 --scene {scene} --frames {frame} --draw-from {frame}"
        );
        let report = report(groveback(&flags).env("HEMIOLA_DRIVER_COUNTS", "1"));
        let [all, shadows] =
            ["triangles", "shadow_triangles"].map(|name| number(&report, &format!("/geometry/{name}/max")));
        assert!(0.0 < shadows && shadows < all && all <= triangles, "{flags}: {shadows} of {all}");
        if report["stats"]["driver/triangles"].is_object() {
            assert_eq!(number(&report, "/stats/driver~1triangles/last"), all, "{flags}");
            let shaded = number(&report, "/stats/driver~1vertices/last");
            assert!(shaded <= vertices, "{flags}: {shaded} vertices");
        }
    }
}
