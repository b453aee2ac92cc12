//! The report: merging, thresholds, and what it does with odd input.

use std::fs;
use std::path::Path;
use std::time::Duration;

use hemiola_autoplay::{Error, Report};
use hemiola_trace::{Label, MemoryTag, Stat, zone};
use tempfile::tempdir;

use crate::recording::recording;
use crate::{Offer, WORK, covered, exploring, play, play_with, turn};

fn page(report: &Report, folder: &Path) -> String {
    fs::read_to_string(report.write(folder).unwrap()).unwrap()
}

fn failures(folder: &Path, threshold: &str) -> Vec<String> {
    Report::read([folder]).unwrap().check(&[threshold.parse().unwrap()]).iter().map(ToString::to_string).collect()
}

#[test]
fn a_version_1_folder_always_opens() {
    let _turn = turn();
    let report = Report::read([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/version-1")]).unwrap();
    assert!(!report.to_string().contains("left out"), "{report}");
    let page = page(&report, tempdir().unwrap().path());
    for text in
        ["1 × panic", "the mouse fell in the well", "spin cobwebs", "cobwebs +24 MiB", "came free", "mouse/crumbs"]
    {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
fn folders_merge_their_coverage_and_bring_their_clips() {
    let _turn = turn();
    let [a, b, changed, out] = [(); 4].map(|()| tempdir().unwrap());
    play(&exploring(a.path(), 1500), &mut Offer::only("barrels"));
    let mut elsewhere = Offer::only("barrels");
    elsewhere.game.mouse.y = 156.5;
    let hitch = |frame, _: &mut _| if frame == 50 { Duration::from_secs(1) } else { WORK };
    play_with(&recording(b.path(), 1500), &mut elsewhere, hitch);
    play(&exploring(changed.path(), 10), &mut Offer::new(&[("barrels", 2)]));

    let letters = |folder: &Path| crate::coverage(folder, "barrels")["tiles"].to_string().into_bytes();
    let either = letters(a.path()).into_iter().zip(letters(b.path())).filter(|pair| pair.0 == b'x' || pair.1 == b'x');
    let union = either.count() as f64 / 400.0;
    assert!(union > covered(a.path(), "barrels").max(covered(b.path(), "barrels")));

    let report = Report::read([a.path(), b.path(), changed.path(), b.path()]).unwrap();
    let summary = report.to_string();
    assert!(summary.contains(&format!("barrels: {:.1}%", union * 100.0)) && summary.contains("runs 3"), "{summary}");
    assert_eq!(summary.matches("barrels:").count(), 2, "two versions of a map stay apart");
    let movie = "merged/2/000001-0001-hitch/clip.png";
    assert!(page(&report, out.path()).contains(movie) && out.path().join(movie).is_file());
}

#[test]
fn thresholds_judge_the_latest_launch() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let mut settings = recording(folder.path(), 200);
    (settings.stats, settings.thresholds) = (vec!["mouse/*".to_owned()], vec!["pool/size>1KiB".parse().unwrap()]);
    let size = Stat::bytes("pool/size");
    play_with(&settings, &mut Offer::only("barrels"), |frame, _| {
        size.set(if frame == 77 { 2048.0 } else { 512.0 });
        if frame == 90 { Duration::from_millis(70) } else { WORK }
    });
    assert_eq!(failures(folder.path(), "pool/*>1KiB"), ["pool/*>1KiB: pool/size was 2 KiB"]);
    for failing in ["hitches>0", "frame/time>69ms", "frame/p50 > 4.9", "coverage<50%", "pool/size<513", "misspelt>0"] {
        assert_eq!(failures(folder.path(), failing).len(), 1, "{failing}");
    }
    for passing in ["hitches>1", "crashes>0", "frame/p99>5.1", "coverage<1%", "pool/size<512", "pool/size>2KiB"] {
        assert_eq!(failures(folder.path(), passing), [""; 0]);
    }
    play(&settings, &mut Offer::only("barrels"));
    assert_eq!(failures(folder.path(), "hitches>0"), [""; 0]);
}

#[test]
fn a_map_that_has_left_the_game_fails_no_threshold() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    play(&recording(folder.path(), 10), &mut Offer::only("vaults"));
    assert_eq!(failures(folder.path(), "coverage<5%").len(), 1);
    play(&recording(folder.path(), 1000), &mut Offer::only("barrels"));
    assert_eq!(failures(folder.path(), "coverage<5%"), [""; 0]);
}

#[test]
fn hitches_are_grouped_by_cause_and_all_heat_maps_share_one_scale() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let mut settings = recording(folder.path(), 400);
    (settings.stay, settings.shortest_hitch) = (Duration::from_secs(20), Duration::from_millis(20));
    play_with(&settings, &mut Offer::new(&[("barrels", 1), ("vaults", 1)]), |frame, game| {
        let _zone = match frame {
            50 | 100 | 150 => zone!("count crumbs"),
            180 => zone!("sneeze"),
            _ => return if game.cellar == "vaults" { WORK / 10 } else { WORK },
        };
        let start = std::time::Instant::now();
        std::thread::sleep(Duration::from_millis(200));
        start.elapsed()
    });
    let page = page(&Report::read([folder.path()]).unwrap(), folder.path());
    assert!(page.contains("<td>3<td>count crumbs<td>") && page.contains("<td>1<td>sneeze<td>"));
    // Each map is even, so on scales of their own both would have the colour of the fastest frames.
    let means: Vec<_> = page.split("aria-label=\"Mean frame\"").skip(1).collect();
    let is_fastest = |mean: &str| mean.split("</svg>").next().unwrap().contains("#fffbe0");
    assert_eq!(means.into_iter().map(is_fastest).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn names_stay_text() {
    let _turn = turn();
    const ODD: &str = "\"><script>'&";
    let folder = tempdir().unwrap();
    let mut settings = recording(folder.path(), 100);
    (settings.about, settings.triggers) = (ODD.to_owned(), vec![format!("{ODD}>50").parse().unwrap()]);
    let mut kept = Vec::new();
    play_with(&settings, &mut Offer::only(ODD), |frame, _| {
        let (_zone, _memory) = (Label::new(ODD).zone(), MemoryTag::new(ODD).enter());
        kept.push([0_u8; 10_000]);
        Stat::counter(ODD).set(frame as f64);
        Duration::ZERO
    });
    let mut report = Report::read([folder.path()]).unwrap();
    report.check(&settings.triggers);
    let page = page(&report, folder.path());
    assert!(!page.contains("<script") && !page.contains("http:") && !page.contains("https:"));
    assert!(page.matches("&quot;&gt;&lt;script&gt;&#39;&amp;").count() > 8);
}

#[test]
fn a_damaged_record_is_named_and_an_empty_folder_is_an_error() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    assert!(matches!(Report::read([folder.path()]), Err(Error::NoResults(_))));
    play(&exploring(folder.path(), 10), &mut Offer::only("barrels"));
    fs::write(folder.path().join("runs/000002.json"), "{").unwrap();
    assert!(page(&Report::read([folder.path()]).unwrap(), folder.path()).contains("000002.json is damaged"));
}
