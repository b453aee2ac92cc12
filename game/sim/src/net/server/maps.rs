//! The part of [`Server`] that is about maps: who is on which, and what each has been told.

use std::collections::BTreeMap;
use std::time::Duration;

use hemiola_foliage::{SyncServer, SyncSettings};
use renet::RenetServer;

use super::{Server, State};
use crate::maps::{Hosted, MapNews};
use crate::net::guest::{Guest, Stage};
use crate::net::protocol::{TALK, ToClient, encode};
use crate::{Atlas, Notice};

/// The maps leave this many bytes of a client's reliable channel for the answers to its requests.
const RESERVE: usize = 8 << 10;

impl Server {
    /// Gives it maps, whose scripts it then runs. Call it once, before [`restore`](Self::restore) and the first tick.
    pub fn open_atlas(&mut self, atlas: Atlas) {
        let state = &mut self.state;
        let maps = state.maps.insert(Hosted::new(atlas, &state.config, &state.valley.terrain));
        maps.sow(&mut state.valley.fields);
        state.valley.fields.add_tiles(&mut self.gardens);
        maps.make_way(&mut state.valley.fields, &mut self.gardens);
        self.sync = SyncServer::new(&self.gardens, SyncSettings::default());
        state.stand_on(0);
    }
}

impl State {
    /// Has the creatures stand on a map's ground, for checking a player there against them.
    pub(super) fn stand_on(&mut self, map: u8) {
        if let Some(maps) = &self.maps {
            self.valley.terrain = maps.terrain(map).clone();
        }
    }

    /// A guest has opened the maps, or has travelled to the start of one.
    pub(super) fn enter(&mut self, guest: &mut Guest, travel: Option<u8>) -> Result<(), String> {
        let known = |maps: &&Hosted| travel.is_none_or(|map| usize::from(map) < maps.len());
        let maps = self.maps.as_ref().filter(known).ok_or("it asked for a map that is not there")?;
        if !guest.patience.take_one() {
            return Err("it travelled too often".into());
        }
        guest.changes_seen.resize(maps.len(), 0);
        if let Some(map) = travel {
            (guest.map, guest.position) = (map, maps.arrival(map));
            // Its last pose is of the place that it left, and must not be shown here.
            guest.pose = None;
            self.stand_on(map);
        }
        Ok(())
    }

    pub(super) fn play_maps(&mut self, dt: Duration, renet: &mut RenetServer, guests: &mut BTreeMap<u64, Guest>) {
        let Some(maps) = &mut self.maps else { return };
        let mut offer = |client: u64, message: ToClient| {
            let room = renet.channel_available_memory(client, TALK) > RESERVE;
            room.then(|| renet.send_message(client, TALK, encode(&message))).is_some()
        };
        for map in 0..maps.len() as u8 {
            let is_here =
                |guest: &Guest| guest.stage == Stage::Playing && guest.map == map && !guest.changes_seen.is_empty();
            let mut here: Vec<_> = guests.iter_mut().filter(|(_, guest)| is_here(guest)).collect();
            let mut players: Vec<_> = here.iter().map(|(_, guest)| (guest.id, guest.position, guest.pack)).collect();
            maps.play(map, &mut players, dt, |player, text| {
                for (client, _) in here.iter().filter(|(_, guest)| player.is_none_or(|id| id == u32::from(guest.id))) {
                    offer(**client, ToClient::Map(MapNews::Said(text.clone())));
                }
            });
            for ((client, guest), (.., pack)) in here.iter_mut().zip(players) {
                if std::mem::replace(&mut guest.pack, pack) != pack {
                    (guest.pack_is_news, self.changes) = (true, self.changes + 1);
                    self.records.players.keep(guest.account.as_ref(), pack);
                }
                // What finds no room now goes in a later tick, as it is by then.
                guest.pack_is_news = guest.pack_is_news && !offer(**client, ToClient::Pack(pack));
                let seen = &mut guest.changes_seen[usize::from(map)];
                let sent = maps
                    .news_since(map, *seen)
                    .map_while(|(number, news)| offer(**client, ToClient::Map(news)).then_some(number));
                *seen = sent.last().unwrap_or(*seen);
            }
        }
        for notice in std::mem::take(&mut maps.notices) {
            self.note(Notice::to_string(&notice));
        }
    }
}
