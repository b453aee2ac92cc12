//! The Chrome trace.

use std::sync::{Mutex, MutexGuard};

use hemiola_trace::{GpuTimeline, Label, MemoryTag, Recorder, Stat, frame_mark, message, set_thread_name, zone};
use serde_json::Value;

/// A process has one recorder at a time.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

fn events(recorder: Recorder) -> Vec<Value> {
    let mut json = Vec::new();
    recorder.write(&mut json).unwrap();
    serde_json::from_slice::<Value>(&json).unwrap()["traceEvents"].as_array().unwrap().clone()
}

fn named<'a>(events: &'a [Value], name: &str) -> &'a Value {
    events.iter().find(|event| event["name"] == name).unwrap_or_else(|| panic!("no event named {name}"))
}

fn thread_of<'a>(events: &'a [Value], name: &str) -> &'a Value {
    let tid = &named(events, name)["tid"];
    &events.iter().find(|event| event["ph"] == "M" && &event["tid"] == tid).unwrap()["args"]["name"]
}

#[test]
fn the_file_holds_nested_zones_threads_plots_messages_and_gpu_zones() {
    let _turn = turn();
    let awkward = "a \"name\"\\ with\n\0 é";
    let recorder = Recorder::start().unwrap();
    {
        let _outer = zone!("outer");
        let _inner = Label::new(awkward).zone();
        message(format_args!("harvested {}", 300));
    }
    std::thread::spawn(|| {
        set_thread_name("loader");
        let _zone = zone!("load");
    })
    .join()
    .unwrap();
    let mut gpu = GpuTimeline::new("GPU", 1000, 2.0);
    gpu.record(Label::new("shadows"), 2000, 3500);
    gpu.record(Label::new("never written"), 2000, 0);
    Stat::counter("test/backlog").set(12.0);
    Stat::counter("test/not a number").set(f64::NAN);
    frame_mark();

    let events = events(recorder);
    let span = |name| ["ts", "dur"].map(|field| (named(&events, name)[field].as_f64().unwrap() * 1e3).round() as u64);
    let ([outer, outer_length], [inner, inner_length]) = (span("outer"), span(awkward));
    assert!(outer <= inner && inner + inner_length <= outer + outer_length);
    assert_eq!(thread_of(&events, "load"), "loader");
    assert_eq!((thread_of(&events, "shadows").as_str(), span("shadows")[1]), (Some("GPU"), 3000));
    assert!(events.iter().all(|event| event["name"] != "never written"));
    assert_eq!(named(&events, "test/backlog")["args"]["value"], 12);
    assert_eq!(named(&events, "harvested 300")["tid"], named(&events, "frame mark")["tid"]);
}

#[test]
fn one_recorder_runs_at_a_time_and_keeps_only_its_own_events() {
    let _turn = turn();
    let first = Recorder::start().unwrap();
    assert!(Recorder::start().is_err());
    drop(zone!("under the first"));
    let straddling = zone!("straddling");
    drop(first);
    drop(zone!("between"));
    let second = Recorder::start().unwrap();
    drop(straddling);
    assert!(events(second).iter().all(|event| event["ph"] == "M"));
}

#[test]
fn recording_zones_allocates_nothing_after_the_first() {
    let _turn = turn();
    let (recorder, label) = (Recorder::start().unwrap(), Label::new("steady"));
    drop(label.zone());
    let (mine, profilers) = (MemoryTag::new("test/steady"), MemoryTag::new("trace"));
    let (scope, before) = (mine.enter(), profilers.live_bytes());
    (0..20_000).for_each(|_| drop(label.zone()));
    drop(scope);
    // Other tests intern names meanwhile, but those come to far less than 20,000 events.
    assert!(mine.allocations() == 0 && profilers.live_bytes() < before + 100_000);
    assert_eq!(events(recorder).iter().filter(|event| event["name"] == "steady").count(), 20_001);
}

#[test]
fn a_failed_write_is_reported() {
    let _turn = turn();
    assert!(Recorder::start().unwrap().write(&mut [0_u8; 8][..]).is_err());
    assert!(!hemiola_trace::is_recording());
}

#[test]
fn a_rolling_recorder_keeps_the_latest_events_and_lends_excerpts() {
    let _turn = turn();
    let recorder = Recorder::rolling(10).unwrap();
    let beginning = std::time::Instant::now();
    let labels: Vec<_> = (0..25).map(|number| Label::new(&format!("step {number}"))).collect();
    labels[..22].iter().for_each(|label| drop(label.zone()));
    std::thread::sleep(std::time::Duration::from_millis(1));
    let lately = std::time::Instant::now();
    labels[22..].iter().for_each(|label| drop(label.zone()));

    let kept = |since| recorder.excerpt(since).zones().map(|zone| zone.label).collect::<Vec<_>>();
    assert_eq!(kept(lately), labels[22..]);
    assert_eq!(kept(beginning), labels[15..]);
    let mut json = Vec::new();
    recorder.excerpt(beginning).write(&mut json).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&json).unwrap()["otherData"]["dropped_events"], 15);
}
