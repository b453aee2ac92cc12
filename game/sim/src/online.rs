//! What a frame does in addition when the game is connected to a server.

use std::time::Duration;

use hemiola_trace::{MemoryTag, message};

use crate::net::Session;
use crate::play_state::PlayState;
use crate::world::CurrentFrame;
use crate::{Creature, NetError, NetStats, Player};

pub(crate) struct Online {
    session: Session,
    lost: Option<NetError>,
    memory: MemoryTag,
}

impl Online {
    pub(crate) fn new(session: Session) -> Self {
        Self { session, lost: None, memory: MemoryTag::new("game/network") }
    }

    /// Takes in the server's changes and its clock, and passes the player's request on in place of deciding it.
    pub(crate) fn receive(&mut self, current: &mut CurrentFrame, play: &mut PlayState) {
        let _memory = self.memory.enter();
        let (request, local) = (current.input.request.take(), self.session.local());
        if self.lost.is_none() {
            self.lost = self.session.receive(local, &mut play.gardens, Some(&mut play.debris)).err();
            self.lost.iter().for_each(|error| message(format_args!("{error}")));
            request.into_iter().for_each(|request| self.session.request(request));
        }
        play.pack = self.session.pack;
        self.session.answers.drain(..).for_each(|event| play.announce(event));
        current.clock = self.session.time(local).map_or(current.clock, |now| Duration::from_millis(now.0));
    }

    /// Reports where the player now is, and moves the others.
    pub(crate) fn send(
        &mut self,
        current: &CurrentFrame,
        player: &Player,
        creatures: &[Creature],
        others: &mut Vec<Player>,
    ) {
        let _memory = self.memory.enter();
        if self.lost.is_none() {
            self.session.send(self.session.local(), Some((player, player.riding.map(|id| &creatures[id.index()]))));
        }
        self.session.place_others(creatures, current.clock.into(), current.dt);
        others.clear();
        others.extend(self.session.others());
    }

    pub(crate) fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    /// The fingerprint of the server's maps, if it has any.
    pub(crate) fn server_maps(&self) -> Option<u64> {
        self.session.server_maps()
    }

    pub(crate) fn stats(&self) -> NetStats {
        self.session.stats()
    }

    pub(crate) fn lost(&self) -> Option<&NetError> {
        self.lost.as_ref()
    }
}
