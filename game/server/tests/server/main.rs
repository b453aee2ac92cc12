//! The real program, on loopback sockets. Each test starts a server of its own, and waits on conditions, not times.

mod files;
mod play;
#[cfg(target_os = "linux")]
mod signals;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use groveback_sim::{Config, CreatureId, Event, Game, Input, Join, Request};
use hemiola_foliage::KindId;

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO_BIN_EXE_groveback-server").expect("cargo runs the tests"));
    command.current_dir(folder).env("XDG_DATA_HOME", folder).args(arguments.split_whitespace());
    command
}

/// A server on a free loopback port. It is killed when this drops.
struct Running {
    child: Child,
    address: String,
}

impl Running {
    fn start(folder: &Path, arguments: &str) -> Self {
        Self::spawn(command(folder, arguments))
    }

    fn spawn(mut command: Command) -> Self {
        let mut child =
            command.args(["--listen", "127.0.0.1:0"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        Self { child, address: line.strip_prefix("listening on ").expect("the server starts").trim().into() }
    }

    fn join(&self) -> Join {
        Join { address: self.address.clone(), ..Join::default() }
    }

    #[cfg(unix)]
    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Stops it as Ctrl-C does.
    #[cfg(unix)]
    fn interrupt(mut self) {
        self.signal("INT");
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn connect(join: &Join) -> Game {
    Game::connect(&Config { workers: 0, ..Config::default() }, join).unwrap()
}

const FRAME: Duration = Duration::from_millis(20);

#[track_caller]
fn until(mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(FRAME);
    }
}

fn idle(game: &mut Game) -> &Game {
    game.step(&Input::default(), FRAME);
    game
}

fn ask(game: &mut Game, request: Request) -> Event {
    game.step(&Input { request: Some(request), ..Input::default() }, FRAME);
    until(|| !idle(game).events().is_empty());
    game.events()[0]
}

fn harvest(kind: u8, percent: u8) -> Request {
    Request::Harvest { creature: CreatureId::ELDER, kind: KindId(kind), percent }
}
