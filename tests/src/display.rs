//! A virtual X display, with real key and mouse input through `xdotool`.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use crate::{has_adapter, skip, succeed};

/// An Xvfb server of this test's own. It stops when this drops.
pub struct Display {
    server: Child,
    name: String,
}

impl Display {
    /// Starts a server on a free display number. `None` means that the test cannot run here.
    pub fn start() -> Option<Self> {
        let installed = |tool| Command::new(tool).arg("-help").output().is_ok();
        if !(installed("Xvfb") && installed("xdotool")) {
            skip("Xvfb or xdotool is not installed");
            return None;
        }
        has_adapter().then(|| {
            let mut server = Command::new("Xvfb")
                .args("-displayfd 1 -screen 0 1400x900x24 -nolisten tcp -noreset".split(' '))
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .expect("Xvfb starts");
            let mut number = String::new();
            let read = BufReader::new(server.stdout.take().expect("it was piped")).read_line(&mut number);
            let display = Self { server, name: format!(":{}", number.trim()) };
            assert!(read.is_ok_and(|length| length > 1), "Xvfb named no display");
            display
        })
    }

    /// The value for `DISPLAY`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Runs `xdotool` with these space-separated arguments, and returns what it prints.
    #[track_caller]
    pub fn xdotool(&self, arguments: &str) -> String {
        let output = succeed(Command::new("xdotool").env("DISPLAY", &self.name).args(arguments.split_whitespace()));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // Asked politely, the server removes its socket.
        if !Command::new("sh")
            .args(["-c", &format!("kill {}", self.server.id())])
            .status()
            .is_ok_and(|status| status.success())
        {
            let _ = self.server.kill();
        }
        let _ = self.server.wait();
    }
}
