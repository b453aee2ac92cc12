//! What a frame does in addition when the game is connected to a server.

use std::time::Duration;

use hemiola_trace::{MemoryTag, message, zone};

use crate::frame::{Turn, World};
use crate::holding::Holding;
use crate::net::Session;
use crate::{NetError, NetStats, Player};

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
    pub(crate) fn before_frame(&mut self, turn: &mut Turn, holding: &mut Holding) {
        let (_zone, _memory) = (zone!("hear the server"), self.memory.enter());
        let (request, local) = (turn.input.request.take(), self.session.local());
        if self.lost.is_none() {
            self.lost = self.session.receive(local, &mut holding.gardens, Some(&mut holding.debris)).err();
            self.lost.iter().for_each(|error| message(format_args!("{error}")));
            request.into_iter().for_each(|request| self.session.request(request));
        }
        holding.pack = self.session.pack;
        self.session.answers.drain(..).for_each(|event| holding.announce(event));
        turn.clock = self.session.time(local).map_or(turn.clock, |now| Duration::from_millis(now.0));
    }

    /// Reports where the player now is, and moves the others.
    pub(crate) fn after_frame(&mut self, turn: &Turn, world: &World) {
        let (_zone, _memory) = (zone!("tell the server"), self.memory.enter());
        let player = &world.walker.player;
        if self.lost.is_none() {
            self.session
                .send(self.session.local(), Some((player, player.riding.map(|id| &world.creatures[id.index()]))));
        }
        self.session.place_others(&world.creatures, turn.clock.into(), turn.dt);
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

    pub(crate) fn others(&self) -> impl Iterator<Item = Player> {
        self.session.others()
    }
}
