//! The units of loading, and the store that they are loaded from.
//!
//! A *group* is all the clusters and lone actors whose bounds touch the same rectangle of cells. Most groups are one
//! cell. Groups are filed in a pyramid of grids, each at the first level whose cells are as large as it is.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use glam::{IVec2, Vec2};

use crate::files::Report;
use crate::pack::unpack;
use crate::survey::Survey;
use crate::{Actor, ActorId, Area, Progress};

/// A world with more actors keeps them in a temporary file.
const MOST_IN_MEMORY: usize = 10_000;

/// A group's level, its row and column at that level, and its first and last cell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    level: u32,
    place: [i32; 2],
    min: [i32; 2],
    max: [i32; 2],
}

pub(crate) struct Group {
    key: Key,
    pub area: Area,
    pub actors: usize,
    offset: u64,
    bytes: usize,
}

impl Group {
    pub(crate) fn is_one_cell(&self) -> bool {
        self.key.level == 0
    }
}

/// An actor, with the index of its file and its line.
pub(crate) type Stored = (u32, u32, Actor);

enum Store {
    Memory(Vec<u8>),
    /// It has no name, so it goes with the process. Edits to the text files cannot upset a running world.
    File(Mutex<File>),
}

pub(crate) struct Partition {
    cell_size: f32,
    pub groups: Vec<Group>,
    /// Sorted. With `homes`, this is all the memory that an actor takes while it is not loaded.
    ids: Vec<ActorId>,
    homes: Vec<u32>,
    store: Store,
}

pub(crate) fn cell_of(point: Vec2, cell_size: f32) -> IVec2 {
    (point / cell_size).floor().as_ivec2()
}

pub(crate) fn area_of(min: IVec2, max: IVec2, cell_size: f32) -> Area {
    Area { min: min.as_vec2() * cell_size, max: (max + 1).as_vec2() * cell_size }
}

impl Partition {
    /// `bounds` has each actor's cluster's.
    pub(crate) fn new(survey: &Survey, bounds: &[Area], cell_size: f32, report: Report<'_>) -> io::Result<Self> {
        let key = |Area { min, max }: Area| {
            let (min, max) = (cell_of(min, cell_size), cell_of(max, cell_size));
            let level = ((max - min).max_element() as u32 + 1).next_power_of_two().ilog2();
            Key { level, place: [min.y >> level, min.x >> level], min: min.into(), max: max.into() }
        };
        // In the order of the files, which keeps the pass below moving forward through memory.
        let mut slots = vec![None; survey.stubs.len()];
        (0u32..).zip(&survey.by_id).for_each(|(slot, (_, index))| slots[*index as usize] = Some(slot));
        let mut members = std::collections::BTreeMap::<Key, Vec<(u32, u32)>>::new();
        for (index, slot) in (0..).zip(slots).filter_map(|(index, slot)| Some((index, slot?))) {
            members.entry(key(bounds[index as usize])).or_default().push((index, slot));
        }

        let total = survey.by_id.len();
        let mut file = (total > MOST_IN_MEMORY).then(tempfile::tempfile).transpose()?.map(BufWriter::new);
        let (mut groups, mut homes) = (Vec::with_capacity(members.len()), vec![0; total]);
        let (mut memory, mut offset, mut done) = (Vec::new(), 0, 0);
        for (key, members) in members {
            let start = memory.len();
            for &(index, slot) in &members {
                let stub = &survey.stubs[index as usize];
                memory = postcard::to_extend(&(stub.file, stub.line), memory).map_err(io::Error::other)?;
                memory.extend_from_slice(survey.bytes(index));
                homes[slot as usize] = groups.len() as u32;
            }
            let (area, bytes) = (area_of(key.min.into(), key.max.into(), cell_size), memory.len() - start);
            groups.push(Group { key, area, actors: members.len(), offset, bytes });
            offset += bytes as u64;
            if let Some(file) = &mut file {
                file.write_all(&memory)?;
                memory.clear();
            }
            done += members.len();
            report(Progress { stage: "sorting actors into cells", done, total });
        }
        let store = match file {
            Some(file) => Store::File(Mutex::new(file.into_inner()?)),
            None => Store::Memory(memory),
        };
        Ok(Self { cell_size, groups, ids: survey.by_id.iter().map(|entry| entry.0).collect(), homes, store })
    }

    pub(crate) fn actors(&self) -> usize {
        self.ids.len()
    }

    /// The group that an actor loads with.
    pub(crate) fn home(&self, id: ActorId) -> Option<u32> {
        self.ids.binary_search(&id).ok().map(|slot| self.homes[slot])
    }

    /// Visits each group within `radius` of a point, with its distance.
    pub(crate) fn near(&self, point: Vec2, radius: f32, mut visit: impl FnMut(u32, f32)) {
        let (low, high) = (cell_of(point - radius, self.cell_size), cell_of(point + radius, self.cell_size));
        for level in 0..=self.groups.last().map_or(0, |group| group.key.level) {
            // A group may reach into the next row and column of its level.
            let (low, high) = ((low >> level).saturating_sub(IVec2::ONE), high >> level);
            for row in low.y..=high.y {
                let place = |group: &Group| (group.key.level, group.key.place);
                let first = self.groups.partition_point(|group| place(group) < (level, [row, low.x]));
                let rest = (first as u32..).zip(&self.groups[first..]);
                for (index, group) in rest.take_while(|(_, group)| place(group) <= (level, [row, high.x])) {
                    let distance = group.area.distance(point);
                    if distance <= radius {
                        visit(index, distance);
                    }
                }
            }
        }
    }

    pub(crate) fn read(&self, group: u32, mut each: impl FnMut(Stored)) -> io::Result<()> {
        let Group { offset, bytes, .. } = self.groups[group as usize];
        let mut buffer = Vec::new();
        let mut rest = match &self.store {
            Store::Memory(memory) => &memory[offset as usize..][..bytes],
            Store::File(file) => {
                buffer.resize(bytes, 0);
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut buffer)?;
                &buffer
            }
        };
        while !rest.is_empty() {
            let ((file, line), packed) = postcard::take_from_bytes(rest).map_err(io::Error::other)?;
            let (actor, after) = unpack(packed).map_err(io::Error::other)?;
            each((file, line, actor));
            rest = after;
        }
        Ok(())
    }
}
