//! Groveback's dedicated server: a socket, a clock and a save file around [`groveback_sim::Server`].

#![forbid(unsafe_code)]

mod files;
mod options;
mod report;
mod signals;

use std::fmt;
use std::io::{self, Write};
use std::net::{SocketAddr, UdpSocket};
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use groveback_sim::{Atlas, Server, TICK_RATE};
use groveback_store::{Saver, default_save};

use crate::options::Options;
use crate::report::Report;

/// After a longer stall, such as a suspended machine, the world skips no more than this many ticks.
const MOST_TICKS_AT_ONCE: u32 = 5 * TICK_RATE;

fn main() -> ExitCode {
    let (message, status) = match Options::from_command_line().map(|options| run(&options)) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(failure)) => (failure, 1),
        Err(usage) => (usage, 2),
    };
    log(format_args!("error: {message}"));
    ExitCode::from(status)
}

/// A line on standard error. A server outlives its terminal, so a failure to print is ignored.
fn log(line: fmt::Arguments<'_>) {
    writeln!(io::stderr(), "{line}").ok();
}

fn run(options: &Options) -> Result<(), String> {
    hemiola_trace::set_thread_name("server");
    let output = options.report.as_deref().map(|path| files::claim_report(path, options.force)).transpose()?;
    let cannot_listen = |error| format!("cannot listen on {}: {error}", options.listen);
    let socket = UdpSocket::bind(options.listen).map_err(cannot_listen)?;
    let content = &options.content;
    let preset = content.preset.as_deref().map(|path| files::preset(path, &content.import_options())).transpose()?;
    let key = options.key.as_deref().map(files::key).transpose()?;
    let mut server = Server::new(&content.config(), preset, key.as_ref()).map_err(|error| error.to_string())?;
    let atlas = content.world.as_deref().map(Atlas::open).or_else(|| content.scene.has_maps().then(Atlas::embedded));
    if let Some(atlas) = atlas {
        server.open_atlas(atlas.map_err(|error| error.to_string())?);
    }
    let mut saver = open_save(options, &mut server).map_err(|error| error.to_string())?;
    let stop = signals::stop_flag().map_err(|error| format!("cannot catch signals: {error}"))?;
    writeln!(io::stdout(), "listening on {}", socket.local_addr().map_err(cannot_listen)?).ok();

    let mut report = Report::new(content.config());
    let (start, period) = (Instant::now(), Duration::from_secs(1) / TICK_RATE);
    let mut due = start + period;
    // Relaxed: the flag guards no other data.
    while !stop.load(Ordering::Relaxed) && options.seconds.is_none_or(|limit| start.elapsed() < limit) {
        let listening = listen_until(due, &socket, &mut server);
        let (began, ticks) = (Instant::now(), 1 + due.elapsed().div_duration_f64(period) as u32);
        due += period * ticks;
        server.advance(ticks.min(MOST_TICKS_AT_ONCE), sender(&socket));
        server.take_log().iter().for_each(|line| log(format_args!("{line}")));
        if let Some(line) = saver.as_mut().and_then(|saver| saver.keep_up(&server)) {
            log(format_args!("{line}"));
        }
        report.record(&server, ticks, listening + began.elapsed());
        hemiola_trace::frame_mark();
    }
    server.close(sender(&socket));

    // One output that fails must not cost the other.
    let saved = saver.map_or(Ok(()), |saver| saver.finish(&server).map_err(|error| error.to_string()));
    let json = format!("{:#}\n", report.to_json());
    let reported = output.map_or(Ok(()), |output| files::save(&output, json.as_bytes()));
    writeln!(io::stdout(), "{report}").ok();
    match (saved, reported) {
        (Err(first), Err(second)) => Err(format!("{first}; also, {second}")),
        (saved, reported) => saved.and(reported),
    }
}

fn open_save(options: &Options, server: &mut Server) -> Result<Option<Saver>, groveback_store::Error> {
    if options.no_save {
        return Ok(None);
    }
    let path = options.save.clone().map_or_else(|| default_save::<Server>(&options.content.config()), Ok)?;
    Saver::open(&path, server, options.force, |line| log(format_args!("{line}"))).map(Some)
}

/// Passes on datagrams as they come, so that a flood cannot fill the socket's buffer between two ticks. Returns
/// the time that went into them.
fn listen_until(due: Instant, socket: &UdpSocket, server: &mut Server) -> Duration {
    let mut buffer = [0; 2048];
    let mut work = Duration::ZERO;
    // A tick that is already late still reads for a moment, or a server that is always late would be deaf.
    let due = due.max(Instant::now() + Duration::from_millis(1));
    while let Some(left) = due.checked_duration_since(Instant::now()).filter(|left| !left.is_zero()) {
        // An error is the timeout, a signal, or the bounce of a datagram to a player who has gone.
        if let Ok((len, from)) = socket.set_read_timeout(Some(left)).and_then(|()| socket.recv_from(&mut buffer)) {
            let start = Instant::now();
            server.receive(from, &mut buffer[..len], sender(socket));
            work += start.elapsed();
        }
    }
    work
}

/// A datagram that cannot be sent is one more lost datagram.
fn sender(socket: &UdpSocket) -> impl FnMut(SocketAddr, &[u8]) {
    |to, datagram| _ = socket.send_to(datagram, to)
}
