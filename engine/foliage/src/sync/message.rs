//! What the two sides say, in postcard's encoding.
//!
//! The first variant of each enum keeps its form in every protocol version, so that any two builds can tell each other
//! that they differ.

use serde::{Deserialize, Serialize};

use crate::garden::{ClearingEntry, Records};

/// Raise this with any change to the messages, or to how sizes follow from records.
pub(super) const PROTOCOL: u32 = 3;

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Request<'a> {
    /// `manifest` is decoded only once the versions match.
    Hello {
        protocol: u32,
        game_protocol: u32,
        manifest: &'a [u8],
    },
    Repair,
}

/// Each is sent after the server's time, as its difference from that of the notice before. Ages count from that time.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Notice {
    Refused(String),
    /// `None` for a garden that nothing has touched.
    Snapshot(Vec<Option<Records>>),
    Checksum([u8; 4]),
    Harvest {
        host: u32,
        kind: u8,
        index: u32,
        age: i64,
    },
    Clear {
        host: u32,
        entry: ClearingEntry,
        age: i64,
    },
    Lift {
        host: u32,
        id: u32,
        age: i64,
    },
    /// With no age, the plant is gone for good.
    Fell {
        host: u32,
        plant: u32,
        age: Option<i64>,
    },
    /// A change that is none of the above, such as a restored save.
    Replace {
        host: u32,
        records: Records,
    },
}
