//! Puts a second, tiny game under the autoplayer: `cargo run -p hemiola-autoplay --example cellars -- FOLDER`.
//!
//! The game has three faults for it to find: a pane of glass that paths do not know of, a slow corner, and a crash.

mod game;
mod playable;

use std::env;
use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};

use glam::vec2;
use hemiola_autoplay::{Autoplayer, Report, Settings, is_supervised, stop_on_ctrl_c, supervise};
use hemiola_nav::Shape;
use hemiola_trace::{MemoryTag, TrackingAllocator, zone};

use game::Cellars;

#[global_allocator]
static ALLOCATOR: TrackingAllocator = TrackingAllocator::system();

const STEP: Duration = Duration::from_millis(25);
const PICTURE: [u32; 2] = [96, 54];

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args_os().nth(1).ok_or("name a folder for the results")?;
    let mut settings = Settings::new(&folder);
    settings.about = "Cellars".to_owned();
    settings.passes = Some(1);
    if is_supervised() {
        return play(&settings);
    }
    stop_on_ctrl_c()?;
    supervise(&settings, Command::new(env::current_exe()?).arg(&folder))?;
    let report = Report::read([&settings.folder])?;
    println!("{report}Open {}", report.write(&settings.folder)?.display());
    Ok(())
}

fn play(settings: &Settings) -> Result<(), Box<dyn Error>> {
    let mut autoplayer = Autoplayer::start(settings)?;
    let mut game = Cellars::new(game::CELLARS[0]);
    game.glass.push(Shape::rectangle(vec2(60.0, 30.0), vec2(0.5, 12.0), 0.0));
    let mut cobwebs = None;
    while let Some(steering) = autoplayer.steer(&mut game) {
        let start = Instant::now();
        game.step(steering.direction, STEP.as_secs_f32());
        if game.mouse.distance(vec2(20.0, 140.0)) < 8.0 && cobwebs.is_none() {
            let (_zone, _memory) = (zone!("spin cobwebs"), MemoryTag::new("cobwebs").enter());
            cobwebs = Some(vec![1_u8; 24 << 20]);
            std::thread::sleep(Duration::from_millis(70));
        }
        assert!(game.cellar != "vaults" || game.mouse.distance(vec2(100.0, 60.0)) > 6.0, "the mouse fell in the well");
        hemiola_trace::frame_mark();
        autoplayer.end_frame(&game, STEP, start.elapsed());
        if autoplayer.wants_picture() {
            let _memory = MemoryTag::new("autoplay").enter();
            autoplayer.add_picture(PICTURE, &game.draw(PICTURE));
        }
    }
    Ok(autoplayer.finish()?)
}
