//! What a client and a server must agree on before they can share records.

use serde::{Deserialize, Serialize};

use crate::Garden;
use crate::digest::Digest;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Entry {
    name: String,
    plants: usize,
    fingerprint: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Manifest {
    /// Each distinct preset, in order of first use.
    presets: Vec<Entry>,
    hosts: usize,
    /// A hash of which host wears which preset.
    assignment: u64,
    /// A hash of where the tiles among them lie, and on what ground.
    ground: u64,
}

impl Manifest {
    pub fn new(gardens: &[Garden]) -> Self {
        let mut presets: Vec<Entry> = Vec::new();
        let mut assignment = Digest::default();
        for preset in gardens.iter().flat_map(Garden::possible_presets) {
            let fingerprint = preset.fingerprint();
            assignment.word(fingerprint);
            if presets.iter().all(|entry| entry.fingerprint != fingerprint) {
                presets.push(Entry { name: preset.name().to_owned(), plants: preset.plants().len(), fingerprint });
            }
        }
        let mut ground = Digest::default();
        gardens.iter().filter(|garden| garden.ground().is_some()).for_each(|tile| ground.word(tile.fingerprint()));
        Self { presets, hosts: gardens.len(), assignment: assignment.0, ground: ground.0 }
    }

    /// The first thing in which a client's manifest differs from this one, the server's.
    pub fn difference(&self, client: &Self) -> Option<String> {
        if let Some(ours) = self.first_missing_from(client) {
            let Entry { name, plants, .. } = ours;
            return Some(match client.presets.iter().find(|theirs| theirs.name == *name) {
                None => format!("the server uses preset \"{name}\", and the client does not"),
                Some(theirs) if theirs.plants != *plants => {
                    format!("preset \"{name}\" has {plants} plants on the server and {} on the client", theirs.plants)
                }
                Some(_) => format!("preset \"{name}\" has other plant positions, kinds or growth rates on the server"),
            });
        }
        if let Some(theirs) = client.first_missing_from(self) {
            // The name is the client's own text, and ends up in the server's log.
            let name: String = theirs.name.escape_debug().take(80).collect();
            return Some(format!("the client uses preset \"{name}\", and the server does not"));
        }
        if self.hosts != client.hosts {
            return Some(format!("the server has {} hosts and the client {}", self.hosts, client.hosts));
        }
        if self.ground != client.ground {
            return Some("the ground has other heights, densities or tiles on the server".into());
        }
        (self.assignment != client.assignment).then(|| "the same presets are on other hosts on the server".into())
    }

    fn first_missing_from(&self, other: &Self) -> Option<&Entry> {
        self.presets.iter().find(|entry| other.presets.iter().all(|found| found.fingerprint != entry.fingerprint))
    }
}
