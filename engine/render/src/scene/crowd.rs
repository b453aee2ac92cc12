//! One type of animal by slot, with a grid that finds those near a point without visiting the rest.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

/// A cell's side, in metres.
const CELL: f32 = 16.0;
/// The grid repeats after this many cells, so it covers any world. Animals from a repeat fail the distance test.
const SIDE: i32 = 128;
const ABSENT: u16 = u16::MAX;

/// What an animal publishes when it ticks. It is drawn moving on from there, for up to two seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Animal {
    /// Where its feet are.
    pub position: Vec3,
    /// In metres a second. It faces this way, or the way that it last moved.
    pub velocity: Vec3,
    /// When this was so, on the clock of [`Frame::time`](crate::Frame::time).
    pub time: f32,
}

impl Animal {
    /// An animal that was at `position`, with `velocity`, at `time`.
    #[inline]
    pub fn new(position: Vec3, velocity: Vec3, time: f32) -> Self {
        Self { position, velocity, time }
    }
}

/// One cache-friendly record for each slot, which is also the shader's instance.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Member {
    pub position: Vec3,
    pub time: f32,
    pub velocity: Vec3,
    /// The x and z of the way that it faces at rest.
    pub heading: [i8; 2],
    /// Its cell or `ABSENT`. In an instance, two random bytes.
    pub cell: u16,
}

impl Member {
    /// Where the shader puts it; see `LONGEST_EXTRAPOLATION` in animals.wgsl.
    pub fn position_at(&self, time: f32) -> Vec3 {
        self.position + self.velocity * (time - self.time).clamp(-2.0, 2.0)
    }
}

pub(super) struct Crowd {
    members: Vec<Member>,
    /// Each slot's index within its cell.
    places: Vec<u32>,
    cells: Vec<Vec<u32>>,
}

fn cell_at(point: Vec2) -> IVec2 {
    (point / CELL).floor().as_ivec2()
}

fn cell_index(cell: IVec2) -> u16 {
    ((cell.y & (SIDE - 1)) * SIDE + (cell.x & (SIDE - 1))) as u16
}

impl Crowd {
    pub fn new() -> Self {
        Self { members: Vec::new(), places: Vec::new(), cells: vec![Vec::new(); (SIDE * SIDE) as usize] }
    }

    #[inline]
    pub fn update(&mut self, slot: u32, Animal { position, velocity, time }: Animal) {
        if slot as usize >= self.members.len() {
            self.grow(slot);
        }
        let member = &mut self.members[slot as usize];
        let moving = |velocity: Vec3| velocity.xz().length_squared() > 0.01;
        if !moving(velocity) && moving(member.velocity) {
            member.heading = (member.velocity.xz().normalize() * 127.0).to_array().map(|axis| axis as i8);
        }
        (member.position, member.velocity, member.time) = (position, velocity, time);
        let cell = cell_index(cell_at(position.xz()));
        if cell != member.cell {
            self.remove(slot);
            self.members[slot as usize].cell = cell;
            self.places[slot as usize] = self.cells[cell as usize].len() as u32;
            self.cells[cell as usize].push(slot);
        }
    }

    #[cold]
    fn grow(&mut self, last: u32) {
        self.members.extend((self.members.len() as u32..=last).map(|slot| {
            let heading = (Vec2::from_angle(slot as f32 * 2.4) * 127.0).to_array().map(|axis| axis as i8);
            Member { heading, cell: ABSENT, ..Member::zeroed() }
        }));
        self.places.resize(self.members.len(), 0);
    }

    pub fn remove(&mut self, slot: u32) {
        let Some(member) = self.members.get_mut(slot as usize).filter(|member| member.cell != ABSENT) else { return };
        let cell = &mut self.cells[std::mem::replace(&mut member.cell, ABSENT) as usize];
        let place = self.places[slot as usize];
        cell.swap_remove(place as usize);
        if let Some(&moved) = cell.get(place as usize) {
            self.places[moved as usize] = place;
        }
    }

    /// Visits the animals of each cell within `range` of `centre` whose square, given by its corners, is `wanted`.
    pub fn visit(
        &self,
        centre: Vec2,
        range: f32,
        wanted: impl Fn(Vec2, Vec2) -> bool,
        mut visit: impl FnMut(u32, &Member),
    ) {
        let range = range.min((SIDE / 2 - 1) as f32 * CELL);
        let (first, last) = (cell_at(centre - range), cell_at(centre + range));
        for cell in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y))) {
            let (slots, low) = (&self.cells[cell_index(cell) as usize], cell.as_vec2() * CELL);
            if !slots.is_empty() && centre.clamp(low, low + CELL).distance(centre) <= range && wanted(low, low + CELL) {
                slots.iter().for_each(|&slot| visit(slot, &self.members[slot as usize]));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::scatter;

    #[test]
    fn the_grid_finds_everyone_near_and_visits_few_others() {
        let (mut crowd, mut truth) = (Crowd::new(), vec![None; 20_000]);
        for step in 0..100_000 {
            let slot = (scatter(step * 4) * 20_000.0) as u32;
            let position = Vec3::new(scatter(step * 4 + 1) - 0.5, 0.0, scatter(step * 4 + 2) - 0.5) * 1000.0;
            truth[slot as usize] = (step % 5 != 0).then_some(position);
            match truth[slot as usize] {
                Some(position) => crowd.update(slot, Animal { position, velocity: Vec3::ZERO, time: 0.0 }),
                None => crowd.remove(slot),
            }
        }
        let (centre, mut visited) = (Vec2::new(-10.0, 25.0), Vec::new());
        crowd.visit(centre, 60.0, |_, _| true, |slot, _| visited.push(slot));
        let near = |slot: &u32| truth[*slot as usize].is_some_and(|position| position.xz().distance(centre) < 60.0);
        let expected: Vec<u32> = (0..20_000).filter(near).collect();
        assert!(expected.len() > 100 && visited.len() < 2 * expected.len());
        assert!(visited.iter().all(|&slot| truth[slot as usize].is_some()));
        visited.retain(near);
        visited.sort_unstable();
        assert_eq!(visited, expected);
    }
}
