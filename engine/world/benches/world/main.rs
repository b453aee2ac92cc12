//! Streaming across a world of a million actors, and how the check and the conversion scale.
//!
//! `cargo bench -p hemiola-world -- [stream | check | convert]`

mod generate;
mod stream;
mod tools;

#[global_allocator]
static ALLOCATOR: hemiola_trace::TrackingAllocator = hemiola_trace::TrackingAllocator::system();

fn megabytes(bytes: usize) -> String {
    format!("{:.2} MB", bytes as f64 / 1e6)
}

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["stream"] => stream::run(),
        [tool @ ("check" | "convert")] => tools::run(tool),
        ["once", tool, folder] => tools::once(tool, folder.as_ref()),
        _ => {
            stream::run();
            tools::run("check");
            tools::run("convert");
        }
    }
}
