//! Stats, triggers and clips.

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hemiola_autoplay::{Condition, Settings};
use hemiola_trace::{MemoryTag, Stat, zone};
use serde_json::Value;
use tempfile::tempdir;

use crate::{Offer, WORK, entries, exploring, json, play, play_with, turn};

pub fn recording(folder: &Path, frames: u64) -> Settings {
    let mut settings = exploring(folder, frames);
    settings.record = true;
    settings
}

fn only_clip(folder: &Path) -> (PathBuf, Value) {
    let [clip] = &entries(folder.join("clips"))[..] else {
        panic!("not one clip: {:?}", entries(folder.join("clips")))
    };
    (clip.clone(), json(clip.join("clip.json")))
}

fn bytes_in(directory: &Path) -> u64 {
    entries(directory)
        .iter()
        .map(|path| if path.is_dir() { bytes_in(path) } else { path.metadata().unwrap().len() })
        .sum()
}

#[test]
fn a_hitch_gets_a_clip_around_it_that_names_the_job_on_another_thread() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let mut settings = recording(folder.path(), 300);
    (settings.clip_length, settings.clip_after) = (Duration::from_millis(4950), Duration::from_millis(950));
    play_with(&settings, &mut Offer::only("barrels"), |frame, _| {
        if frame != 200 {
            return WORK;
        }
        let (start, _zone) = (Instant::now(), zone!("wait for the jobs"));
        let job = || {
            let (_outer, _inner) = (zone!("tick"), zone!("rats"));
            std::thread::sleep(Duration::from_millis(600));
        };
        std::thread::spawn(job).join().unwrap();
        start.elapsed()
    });
    let (clip, notes) = only_clip(folder.path());
    let event = &notes["events"][0];
    assert_eq!((&event["trigger"], &event["moment"]["frame"]), (&"hitch".into(), &200.into()));
    assert!(event["cause"].as_str().unwrap().starts_with("tick › rats"), "{event}");
    assert_eq!(["from", "to"].map(|end| (notes[end].as_f64().unwrap() * 10.0).round()), [161.0, 210.0]);

    let trace = json(clip.join("trace.json"));
    let count =
        |name: &str| trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["name"] == name).count();
    assert_eq!((count("rats"), count("move the mouse")), (1, 50));
    let mut movie =
        png::Decoder::new(std::io::Cursor::new(fs::read(clip.join("clip.png")).unwrap())).read_info().unwrap();
    assert_eq!(movie.info().animation_control().unwrap().num_frames, 50);
    let mut pixels = vec![0; 32 * 18 * 3];
    let marked = (161..=210).filter(|_| movie.next_frame(&mut pixels).is_ok() && pixels[..3] == [230, 30, 30]);
    assert_eq!(marked.collect::<Vec<_>>(), [200]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_frame_that_waits_for_a_core_says_so() {
    let _turn = turn();
    if !Path::new("/proc/thread-self/schedstat").exists() {
        return eprintln!("skipped: this kernel keeps no scheduler statistics");
    }
    let folder = tempdir().unwrap();
    play_with(&recording(folder.path(), 60), &mut Offer::only("barrels"), |frame, _| {
        if frame != 50 {
            return WORK;
        }
        let start = Instant::now();
        let spin = || while start.elapsed() < Duration::from_millis(400) {};
        std::thread::scope(|scope| {
            (0..8 * std::thread::available_parallelism().unwrap().get()).for_each(|_| drop(scope.spawn(spin)));
            spin();
        });
        start.elapsed()
    });
    let cause = &json(folder.path().join("runs/000001.json"))["worst"][0]["causes"][0][0];
    assert!(cause.as_str().unwrap().starts_with("a busy machine"), "{cause}");
}

#[test]
fn memory_that_comes_and_goes_within_a_frame_gets_a_clip_that_names_its_tag() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    play_with(&recording(folder.path(), 300), &mut Offer::only("barrels"), |frame, _| {
        // The second is no new peak.
        if frame == 100 || frame == 200 {
            let _memory = MemoryTag::new("cheese").enter();
            black_box(vec![0_u8; 20 << 20]);
        }
        WORK
    });
    let (clip, notes) = only_clip(folder.path());
    assert_eq!(
        (&notes["events"][0]["cause"], &notes["events"][0]["moment"]["frame"]),
        (&"cheese +20 MiB".into(), &100.into())
    );
    assert!(fs::read_to_string(clip.join("memory.txt")).unwrap().contains("cheese"));
}

#[test]
fn a_stat_sets_off_one_clip_and_capturing_sets_off_none() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let mut settings = recording(folder.path(), 600);
    // Far less than the trace and the pictures of one clip.
    settings.peak_margin_bytes = 100_000;
    settings.triggers = vec!["flood/*>2".parse().unwrap()];
    let depth = Stat::counter("flood/depth");
    play_with(&settings, &mut Offer::only("barrels"), |frame, _| {
        depth.set(frame as f64 / 50.0);
        // Slow throughout is not a hitch.
        Duration::from_millis(80)
    });
    let (_, notes) = only_clip(folder.path());
    assert_eq!(notes["events"].as_array().unwrap().len(), 1);
    assert_eq!(notes["events"][0]["cause"], "flood/depth was 2.02");
}

#[test]
fn frames_that_find_the_gpu_idle_after_a_picture_make_no_hitches_of_the_others() {
    let _turn = turn();
    for interval in [2, 3, 7] {
        let folder = tempdir().unwrap();
        play_with(&recording(folder.path(), 300), &mut Offer::only("barrels"), |frame, _| match frame {
            200 => Duration::from_millis(400),
            _ if frame % interval == 0 => Duration::from_millis(4),
            _ => Duration::from_millis(120),
        });
        assert_eq!(json(folder.path().join("runs/000001.json"))["hitches"], 1, "a picture in every {interval}");
    }
}

#[test]
fn the_disk_is_capped_and_the_worst_clips_and_latest_rows_stay() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let mut settings = recording(folder.path(), 2000);
    (settings.max_clips_bytes, settings.max_stats_bytes, settings.sample_interval) = (400_000, 30_000, Duration::ZERO);
    fs::create_dir(folder.path().join("stats")).unwrap();
    let theirs = ["stats/000000-202412.csv", "stats/202412-sales.csv", ".coverage.json.swp"];
    theirs.iter().for_each(|name| fs::write(folder.path().join(name), "month,sales\n").unwrap());
    play_with(&settings, &mut Offer::only("barrels"), |frame, _| match frame {
        300 => Duration::from_millis(900),
        _ if frame % 100 == 0 => Duration::from_millis(100),
        _ => WORK,
    });
    assert_eq!(json(folder.path().join("runs/000001.json"))["hitches"], 20);
    let clips = entries(folder.path().join("clips"));
    assert!((2..20).contains(&clips.len()) && clips[0].ends_with("000001-0003-hitch"), "{clips:?}");
    assert!(bytes_in(&folder.path().join("clips")) <= 400_000);

    assert!((15_000..=30_024).contains(&bytes_in(&folder.path().join("stats"))));
    assert!(theirs.iter().all(|name| folder.path().join(name).exists()));
    let [.., latest, _] = &entries(folder.path().join("stats"))[..] else { panic!("too few files") };
    assert!(fs::read_to_string(latest).unwrap().lines().last().unwrap().contains(",200,2000,barrels,"));
}

#[test]
fn the_csv_holds_the_chosen_figures_with_time_and_place_and_names_stay_text() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    let mut settings = recording(folder.path(), 100);
    settings.stats = ["=odd*", "memory/cellar", "la*e/*ure"].map(String::from).into();
    let odd = Stat::counter("=odd(\"a\",\nb)");
    play_with(&settings, &mut Offer::only("@map"), |frame, _| {
        odd.set(if frame == 55 { 7.0 } else { f64::NAN });
        if frame == 70 {
            Stat::timer("late/figure").set(1.5);
        }
        WORK
    });
    let parts = entries(folder.path().join("stats"));
    let [mut first, mut second] = [0, 1].map(|part| csv::Reader::from_path(&parts[part]).unwrap());
    let header = [
        "unix_time",
        "seconds",
        "frame",
        "map",
        "x",
        "z",
        "frame/mean",
        "frame/time",
        "'=odd(\"a\",\nb)",
        "memory/cellar",
    ];
    assert_eq!(first.headers().unwrap(), &header[..]);
    let rows: Vec<_> = first.records().map(Result::unwrap).collect();
    let picked: Vec<_> = rows.iter().map(|row| [1, 3, 6, 8].map(|column| &row[column]).join(" ")).collect();
    assert_eq!(picked, ["3.1 '@map 5 0", "4.1 '@map 5 0", "5.1 '@map 5 0", "6.1 '@map 5 7"]);
    assert!(rows[0][4] != rows[3][4] || rows[0][5] != rows[3][5]);
    assert!(rows[0][9].parse::<u32>().unwrap() > 3000);
    assert_eq!(&second.headers().unwrap()[10], "late/figure");
    assert_eq!(&second.records().next().unwrap().unwrap()[10], "1.5");
}

#[test]
fn a_long_run_keeps_a_small_record() {
    let _turn = turn();
    let folder = tempdir().unwrap();
    play(&recording(folder.path(), 20_000), &mut Offer::only("barrels"));
    let run = json(folder.path().join("runs/000001.json"));
    let times = run["chart"]["times"].as_array().unwrap();
    assert!((128..=256).contains(&times.len()) && times[times.len() - 1] == 2000.0, "{times:?}");
    assert_eq!(run["worst"].as_array().unwrap().len(), 20);
}

#[test]
fn a_condition_that_cannot_be_read_says_why() {
    for (text, cause) in [("frame", "compares nothing"), (">3", "names no"), ("a>1,5", "not a number"), ("a>2s", "`s`")]
    {
        assert!(text.parse::<Condition>().unwrap_err().to_string().contains(cause), "{text}");
    }
}
