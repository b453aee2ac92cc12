//! A set: a table of the caller's ids, and the way from an id to its key.

use std::collections::hash_map::Entry;
use std::ffi::{CStr, c_char};

use hemiola_tick::{Key, PriorityInput, Table};
use rustc_hash::FxHashMap;

use crate::error::{Code, Error, Result};
use crate::handles::{Handle, MAX_SET_NUMBER};
use crate::pointers::{check, output};
use crate::settings::SetSettings;

const UNPLACED: [f32; 3] = [f32::INFINITY; 3];

pub struct Set {
    pub number: u32,
    pub table: Table<u64>,
    pub max_batch: usize,
    /// In this frame.
    pub has_run: bool,
    slots: FxHashMap<u64, u32>,
    /// By their keys' slots.
    objects: Vec<Option<Object>>,
    /// The slots of the ids of the call under way.
    found: Vec<u32>,
}

/// The table takes a position and an importance together, and the caller gives each by itself.
#[derive(Clone, Copy)]
struct Object {
    id: u64,
    key: Key,
    input: PriorityInput,
}

impl Set {
    pub fn contains(&self, id: u64) -> bool {
        self.slots.contains_key(&id)
    }

    fn slot(&self, id: u64) -> Result<u32> {
        self.slots.get(&id).copied().ok_or_else(|| self.refuse(Code::UnknownId, id, "is not in"))
    }

    fn refuse(&self, code: Code, id: u64, problem: &str) -> Error {
        code.because(format_args!("id {id} {problem} the set `{}`", self.table.name()))
    }

    fn object(&mut self, slot: u32) -> &mut Object {
        self.objects[slot as usize].as_mut().expect("an id's slot holds its object")
    }

    pub fn key(&mut self, id: u64) -> Result<Key> {
        Ok(self.object(self.slot(id)?).key)
    }

    /// Fills `found`. Callers mostly go through their objects in the order that they added them, which saves the hashing.
    fn find_all(&mut self, ids: &[u64]) -> Result {
        self.found.clear();
        let mut next = 0;
        for &id in ids {
            let is_next = matches!(self.objects.get(next as usize), Some(Some(object)) if object.id == id);
            let slot = if is_next { next } else { self.slot(id)? };
            self.found.push(slot);
            next = slot + 1;
        }
        Ok(())
    }

    /// Adds all or none.
    pub fn add(&mut self, ids: &[u64], position: impl Fn(usize) -> Option<[f32; 3]>) -> Result {
        self.slots.reserve(ids.len());
        for (index, &id) in ids.iter().enumerate() {
            let Entry::Vacant(entry) = self.slots.entry(id) else {
                ids[..index].iter().for_each(|id| _ = self.slots.remove(id));
                return Err(self.refuse(Code::DuplicateId, id, "would be twice in"));
            };
            entry.insert(0);
        }
        for (index, &id) in ids.iter().enumerate() {
            let input = position(index).map(PriorityInput::at);
            let key = self.table.insert(id, input);
            let slot = key.slot as usize;
            self.objects.resize(self.objects.len().max(slot + 1), None);
            self.objects[slot] = Some(Object { id, key, input: input.unwrap_or(PriorityInput::at(UNPLACED)) });
            self.slots.insert(id, key.slot);
        }
        Ok(())
    }

    /// Removes all or none. An id may come twice.
    pub fn remove(&mut self, ids: &[u64]) -> Result {
        self.find_all(ids)?;
        for object in self.found.iter().filter_map(|&slot| self.objects[slot as usize].take()) {
            self.table.remove(object.key);
            self.slots.remove(&object.id);
        }
        Ok(())
    }

    /// Moves all or none.
    pub fn set_positions(&mut self, ids: &[u64], position: impl Fn(usize) -> [f32; 3]) -> Result {
        self.find_all(ids)?;
        for index in 0..ids.len() {
            self.change_input(self.found[index], |input| input.position = position(index));
        }
        Ok(())
    }

    pub fn set_importance(&mut self, id: u64, importance: f32) -> Result {
        self.change_input(self.slot(id)?, |input| input.importance = importance);
        Ok(())
    }

    fn change_input(&mut self, slot: u32, change: impl FnOnce(&mut PriorityInput)) {
        let object = self.object(slot);
        let before = object.input;
        change(&mut object.input);
        let Object { key, input, .. } = *object;
        if input != before {
            self.table.feed(key, input);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_create_set(
    handle: Handle,
    name: *const c_char,
    settings: *const SetSettings,
    set: *mut Handle,
) -> Code {
    handle.with_scheduler("hemiola_create_set", |scheduler| {
        // SAFETY: as the header says.
        let set = unsafe { output(set, "set") }?.write(Handle::NULL);
        check(name, "name")?;
        // SAFETY: the same, and `name` is not null.
        let (name, (settings, max_batch)) = unsafe { (CStr::from_ptr(name), SetSettings::read(settings)?) };
        let table = Table::new(&name.to_string_lossy(), settings, &scheduler.budgets)?;
        let number = scheduler.last_set_number + 1;
        if number > MAX_SET_NUMBER {
            return Err(Code::Invalid.because(format_args!("a scheduler can create {MAX_SET_NUMBER} sets in all")));
        }
        let (slots, objects, found) = Default::default();
        scheduler.sets.push(Set { number, table, max_batch, has_run: false, slots, objects, found });
        (scheduler.last_set_number, *set) = (number, handle.of_set(number));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hemiola_destroy_set(set: Handle) -> Code {
    set.with_place("hemiola_destroy_set", |scheduler, place| {
        scheduler.sets.remove(place);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hemiola_configure_set(set: Handle, settings: *const SetSettings) -> Code {
    set.with_set("hemiola_configure_set", |set| {
        // SAFETY: as the header says.
        let (settings, max_batch) = unsafe { SetSettings::read(settings) }?;
        set.table.configure(|old| *old = settings)?;
        set.max_batch = max_batch;
        Ok(())
    })
}
