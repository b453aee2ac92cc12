//! Finding an entity's row in a table of the scheduler.

use bevy_ecs::entity::Entity;
use hemiola_tick::{Key, PriorityInput};

const VACANT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub entity: Entity,
    pub key: Key,
    /// What the ranking was last told.
    pub fed: PriorityInput,
}

impl Member {
    /// The input of one who has no position.
    pub fn nowhere() -> PriorityInput {
        PriorityInput::at([f32::INFINITY; 3])
    }
}

/// A sparse set: neighbours in one of Bevy's tables are usually neighbours here, so a sweep reads memory in order.
#[derive(Default)]
pub(crate) struct Members {
    /// By an entity's index.
    slots: Vec<u32>,
    /// By a key's slot. Those whom `slots` does not name are gone.
    by_slot: Vec<Member>,
}

impl Members {
    /// The member with this entity's index, of whichever generation.
    #[inline]
    pub fn at_index_of(&self, entity: Entity) -> Option<&Member> {
        self.by_slot.get(*self.slots.get(entity.index_u32() as usize)? as usize)
    }

    #[inline]
    pub fn key(&self, entity: Entity) -> Option<Key> {
        self.at_index_of(entity).filter(|member| member.entity == entity).map(|member| member.key)
    }

    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut Member> {
        let slot = *self.slots.get(entity.index_u32() as usize)?;
        self.by_slot.get_mut(slot as usize).filter(|member| member.entity == entity)
    }

    pub fn insert(&mut self, entity: Entity, key: Key) {
        let (index, slot) = (entity.index_u32() as usize, key.slot as usize);
        let member = Member { entity, key, fed: Member::nowhere() };
        self.slots.resize(self.slots.len().max(index + 1), VACANT);
        self.by_slot.resize(self.by_slot.len().max(slot + 1), member);
        (self.slots[index], self.by_slot[slot]) = (key.slot, member);
    }

    pub fn remove(&mut self, entity: Entity) -> Option<Key> {
        let key = self.key(entity)?;
        self.slots[entity.index_u32() as usize] = VACANT;
        Some(key)
    }
}
