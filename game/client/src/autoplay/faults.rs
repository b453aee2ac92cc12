//! Faults on purpose, to see that they are caught: `--inject`.

use std::{hint::black_box, process, str::FromStr, thread, time::Duration};

use clap::ValueEnum;
use hemiola_trace::{MemoryTag, zone};

use super::options::amount;

const SPIKE_BYTES: usize = 64 << 20;
const SPIKE_SECONDS: f64 = 0.5;
/// A hitch lasts this much longer than three ordinary frames.
const HITCH: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Fault {
    Hitch,
    Spike,
    Panic,
    Abort,
    Hang,
}

#[derive(Clone, Copy, Debug)]
pub struct Injected {
    fault: Fault,
    seconds: f64,
}

impl FromStr for Injected {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let usage = || "expected hitch, spike, panic, abort or hang, then @ and a time in seconds".to_owned();
        let (fault, seconds) = text.split_once('@').ok_or_else(usage)?;
        Ok(Self { fault: Fault::from_str(fault, true).map_err(|_| usage())?, seconds: amount(seconds)? })
    }
}

pub struct Faults {
    waiting: Vec<Injected>,
    /// The memory of a spike, and when to free it.
    spike: Option<(Vec<u8>, f64)>,
}

impl Faults {
    pub fn new(injected: &[Injected]) -> Self {
        Self { waiting: injected.to_vec(), spike: None }
    }

    /// Called inside the frame, which therefore takes the blame.
    pub fn strike(&mut self, seconds: f64, last_frame: Duration) {
        self.spike.take_if(|(_, until)| seconds >= *until);
        for injected in self.waiting.extract_if(.., |injected| seconds >= injected.seconds) {
            match injected.fault {
                Fault::Hitch => {
                    let _zone = zone!("injected hitch");
                    thread::sleep(HITCH + 3 * last_frame);
                }
                Fault::Spike => {
                    let _memory = MemoryTag::new("injected spike").enter();
                    self.spike = Some((black_box(vec![0; SPIKE_BYTES]), seconds + SPIKE_SECONDS));
                }
                Fault::Panic => panic!("an injected panic"),
                Fault::Abort => injected_abort(),
                Fault::Hang => injected_hang(),
            }
        }
    }
}

#[inline(never)]
fn injected_abort() {
    process::abort();
}

#[inline(never)]
fn injected_hang() {
    loop {
        thread::sleep(Duration::from_secs(1));
    }
}
