//! A program that runs while the test talks to it.

use std::{
    io::{BufRead, BufReader, Read},
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel},
    thread,
    time::{Duration, Instant},
};

/// Only a hang takes this long, however busy the machine is.
const HANG: Duration = Duration::from_secs(180);

/// A child process and the lines that it prints on either stream. It is killed when this drops.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
    seen: Vec<String>,
}

impl Running {
    /// Starts the command.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("the program starts");
        let (sender, lines) = channel();
        forward(child.stdout.take().expect("it was piped"), sender.clone());
        forward(child.stderr.take().expect("it was piped"), sender);
        Self { child, lines, seen: Vec::new() }
    }

    /// Waits for the next line that contains `text`.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        self.repeat_until(text, || {})
    }

    /// Does `action` every half second until a line contains `text`, and returns that line.
    #[track_caller]
    pub fn repeat_until(&mut self, text: &str, mut action: impl FnMut()) -> String {
        let deadline = Instant::now() + HANG;
        while Instant::now() < deadline {
            action();
            loop {
                match self.lines.recv_timeout(Duration::from_millis(500)) {
                    Ok(line) => {
                        self.seen.push(line.clone());
                        if line.contains(text) {
                            return line;
                        }
                    }
                    Err(RecvTimeoutError::Timeout) => break,
                    Err(RecvTimeoutError::Disconnected) => panic!("it ended without {text:?}: {:#?}", self.seen),
                }
            }
        }
        panic!("it never said {text:?}: {:#?}", self.seen);
    }

    /// Does what Ctrl-C does.
    #[cfg(unix)]
    pub fn interrupt(&self) {
        self.signal("INT");
    }

    /// Sends the signal of this name.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        crate::succeed(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]));
    }

    /// Whether it has ended, or does within a moment.
    pub(crate) fn has_ended(&mut self) -> bool {
        (0..20).any(|_| {
            thread::sleep(Duration::from_millis(100));
            self.child.try_wait().is_ok_and(|status| status.is_some())
        })
    }

    /// Waits for the end, and returns the status with everything that was printed.
    #[track_caller]
    pub fn finish(mut self) -> (ExitStatus, String) {
        loop {
            match self.lines.recv_timeout(HANG) {
                Ok(line) => self.seen.push(line),
                Err(RecvTimeoutError::Timeout) => panic!("it never ended: {:#?}", self.seen),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        (self.child.wait().expect("it is our child"), self.seen.join("\n"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn forward(stream: impl Read + Send + 'static, sender: Sender<String>) {
    thread::spawn(move || BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
}
