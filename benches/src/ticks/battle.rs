//! Soldiers who find their nearest enemy and hit it. Every contender uses these rules and this grid.

use crate::work::{Random, hash_all};

pub(super) const SOLDIERS: usize = 80_000;
/// Cells along each side of the field. A soldier sees one cell in every direction, and a cell holds two on average.
const SIDE: usize = 200;
/// In cells, as are positions.
const REACH: f32 = 0.4;
const FULL_HEALTH: i32 = 100;

pub(super) struct Soldier {
    position: [f32; 2],
    health: i32,
    strength: i32,
    team: u32,
    deaths: u32,
    id: u32,
}

impl Soldier {
    pub(super) fn army() -> impl Iterator<Item = Self> {
        (0..SOLDIERS as u32).map(|id| Self::spawn(id, 0))
    }

    fn spawn(id: u32, deaths: u32) -> Self {
        let mut random = Random::new(u64::from(deaths) << 32 | u64::from(id));
        let position = [0; 2].map(|_| random.between(0.0, SIDE as f32));
        Self { position, health: FULL_HEALTH, strength: 1 + random.below(3) as i32, team: id % 2, deaths, id }
    }

    /// Closes in on the nearest enemy, or returns whom it hits and how hard. The fallen return somewhere else.
    #[inline]
    pub(super) fn fight<Id: Copy>(&mut self, grid: &Grid<Id>, dt: f32) -> Option<(Id, i32)> {
        if self.health <= 0 {
            *self = Self::spawn(self.id, self.deaths + 1);
            return None;
        }
        let (enemy, squared) = grid.nearest_enemy(self.position, self.team)?;
        if squared < REACH * REACH {
            return Some((enemy.id, self.strength));
        }
        let step = 0.25 * dt / squared.sqrt();
        self.position = [0, 1].map(|axis| self.position[axis] + (enemy.position[axis] - self.position[axis]) * step);
        None
    }

    /// Hits land after everyone has fought, so that the order of the ticks does not matter.
    #[inline]
    pub(super) fn suffer(&mut self, damage: i32) {
        self.health -= damage;
    }

    pub(super) fn checksum(&self) -> u64 {
        let [x, y] = self.position.map(f32::to_bits);
        hash_all([x, y, self.health.cast_unsigned(), self.deaths])
    }
}

#[derive(Clone, Copy)]
struct Sighting<Id> {
    position: [f32; 2],
    team: u32,
    id: Id,
}

/// Where everyone stood when the frame began, sorted by cell. `Id` is however a contender names a soldier.
pub(super) struct Grid<Id> {
    unsorted: Vec<Sighting<Id>>,
    sorted: Vec<Sighting<Id>>,
    /// Cell `c` is `sorted[starts[c]..starts[c + 1]]`.
    starts: Vec<u32>,
}

fn cell(position: [f32; 2]) -> [usize; 2] {
    position.map(|coordinate| (coordinate as usize).min(SIDE - 1))
}

impl<Id: Copy> Grid<Id> {
    pub(super) fn new() -> Self {
        Self { unsorted: Vec::new(), sorted: Vec::new(), starts: vec![0; SIDE * SIDE + 1] }
    }

    pub(super) fn rebuild<'a>(&mut self, soldiers: impl Iterator<Item = (Id, &'a Soldier)>) {
        let index = |sighting: &Sighting<Id>| cell(sighting.position)[1] * SIDE + cell(sighting.position)[0];
        self.unsorted.clear();
        self.unsorted.extend(soldiers.map(|(id, &Soldier { position, team, .. })| Sighting { position, team, id }));
        if self.sorted.len() != self.unsorted.len() {
            self.sorted.clone_from(&self.unsorted);
        }
        self.starts.fill(0);
        self.unsorted.iter().for_each(|sighting| self.starts[index(sighting)] += 1);
        let mut total = 0;
        for end in &mut self.starts {
            total += *end;
            *end = total;
        }
        for sighting in &self.unsorted {
            let place = &mut self.starts[index(sighting)];
            *place -= 1;
            self.sorted[*place as usize] = *sighting;
        }
    }

    /// With its squared distance.
    #[inline]
    fn nearest_enemy(&self, from: [f32; 2], team: u32) -> Option<(&Sighting<Id>, f32)> {
        let [columns, rows] = cell(from).map(|middle| middle.saturating_sub(1)..(middle + 2).min(SIDE));
        let (mut nearest, mut least) = (None, f32::INFINITY);
        for row in rows {
            let [start, end] = [columns.start, columns.end].map(|column| self.starts[row * SIDE + column] as usize);
            for other in &self.sorted[start..end] {
                let [x, y] = [0, 1].map(|axis| other.position[axis] - from[axis]);
                if other.team != team && x * x + y * y < least {
                    (nearest, least) = (Some(other), x * x + y * y);
                }
            }
        }
        nearest.map(|nearest| (nearest, least))
    }
}
