//! A virtual X display, with real key and mouse input through `xdotool`.

use std::{
    io::{BufRead, BufReader, Write},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    path::Path,
    process::{Child, Command, Stdio},
};

use crate::{Running, has_adapter, skip, succeed};

/// How often a test is tried while Weston keeps crashing.
const WESTON_TRIES: u32 = 3;

/// An Xvfb server of this test's own. It stops when this drops.
pub struct Display {
    server: Child,
    name: String,
}

impl Display {
    /// Starts a server on a free display number. `None` means that the test cannot run here.
    pub fn start() -> Option<Self> {
        let installed =
            |tool| Command::new(tool).arg(if tool == "weston" { "--help" } else { "-help" }).output().is_ok();
        if let Some(missing) = ["Xvfb", "xdotool", "xclip", "weston"].into_iter().find(|&tool| !installed(tool)) {
            skip(&format!("{missing} is not installed"));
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

    /// Puts `text` on the clipboard, for as long as the result lives.
    pub fn copy(&self, text: &str) -> Running {
        let mut file = tempfile::NamedTempFile::new().expect("a scratch file");
        file.write_all(text.as_bytes()).expect("it can be written");
        let mut xclip = Command::new("xclip");
        let mut owner =
            Running::start(xclip.env("DISPLAY", &self.name).args(["-quiet", "-sel", "clip"]).arg(file.path()));
        owner.wait_for("Waiting for");
        owner
    }

    /// Runs `test` under a Wayland compositor on this display, which passes its input on. `test` gets a scratch folder
    /// that holds the socket `wayland`, and the compositor. If that crashes, both start again.
    pub fn with_weston(&self, mut test: impl FnMut(&Path, &Running)) {
        for attempt in 1.. {
            let folder = tempfile::tempdir().expect("a scratch folder");
            let mut weston = Command::new("weston");
            weston.env("DISPLAY", &self.name).env("XDG_RUNTIME_DIR", folder.path()).env_remove("WAYLAND_DISPLAY");
            weston.args("--backend=x11-backend.so --use-pixman --no-config --socket=wayland --idle-time=0".split(' '));
            let mut weston = Running::start(&mut weston);
            let Err(failure) = catch_unwind(AssertUnwindSafe(|| {
                weston.wait_for("launching");
                // With no window manager, keys go to the window under the pointer.
                self.xdotool("mousemove 100 100");
                test(folder.path(), &weston);
            })) else {
                return;
            };
            if attempt == WESTON_TRIES || !weston.has_ended() {
                resume_unwind(failure);
            }
            eprintln!("Weston crashed; starting it again");
        }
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
