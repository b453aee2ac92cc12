//! The Chrome trace format: JSON, one event a line, with times in microseconds.

use std::fmt::{self, Write as _};
use std::io::{self, BufWriter, Write};

use web_time::Instant;

use crate::recorder::{Event, Timeline};

pub(crate) fn write(out: impl Write, start: Instant, timelines: &[Timeline]) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    let dropped: u64 = timelines.iter().map(|timeline| timeline.dropped).sum();
    write!(out, r#"{{"displayTimeUnit":"ms","otherData":{{"version":1,"dropped_events":{dropped}}},"traceEvents":["#)?;
    for (tid, timeline) in (1..).zip(timelines) {
        let (comma, thread) = (if tid == 1 { "" } else { "," }, Quoted(&timeline.thread));
        writeln!(out, "{comma}")?;
        write!(out, r#"{{"pid":1,"tid":{tid},"ph":"M","name":"thread_name","args":{{"name":{thread}}}}}"#)?;
        for (at, event) in &timeline.events {
            // A zone may have begun under an earlier recorder.
            let Some(since) = at.checked_duration_since(start) else { continue };
            // JSON cannot spell NaN or infinity.
            if matches!(event, Event::Plot { value, .. } if !value.is_finite()) {
                continue;
            }
            writeln!(out, ",")?;
            write!(out, r#"{{"pid":1,"tid":{tid},"ts":{},"#, Micros(since.as_nanos() as u64))?;
            match event {
                Event::Zone { label, nanos } => {
                    write!(out, r#""ph":"X","name":{},"dur":{}}}"#, Quoted(label.as_str()), Micros(*nanos))
                }
                Event::PastZone { name, nanos } => {
                    write!(out, r#""ph":"X","name":{},"dur":{}}}"#, Quoted(name), Micros(*nanos))
                }
                Event::Plot { stat, value } => {
                    write!(out, r#""ph":"C","name":{},"args":{{"value":{value}}}}}"#, Quoted(stat.name()))
                }
                Event::Message(text) => write!(out, r#""ph":"i","s":"t","name":{}}}"#, Quoted(text)),
                Event::Frame => write!(out, r#""ph":"i","s":"g","name":"frame mark"}}"#),
            }?;
        }
    }
    writeln!(out, "\n]}}")?;
    out.flush()
}

/// Nanoseconds, shown as microseconds.
struct Micros(u64);

impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for c in self.0.chars() {
            match c {
                '"' | '\\' => write!(f, "\\{c}"),
                '\0'..' ' => write!(f, "\\u{:04x}", u32::from(c)),
                _ => f.write_char(c),
            }?;
        }
        f.write_char('"')
    }
}
