//! A startled animal's search for a way out: Dijkstra's algorithm over the ground around it.
//!
//! This is the expensive tick of the `stampede` scene. It works on the stack, so that it allocates nothing.

use glam::{Vec2, vec2};

use super::habitat::Habitat;

/// The search covers cells of 1 m, out to this many each way.
const REACH: usize = 8;
const SIDE: usize = 2 * REACH + 1;
const CELLS: usize = SIDE * SIDE;
const START: usize = CELLS / 2;
/// Offsets of a cell's neighbours, with the length of the step.
const STEPS: [(isize, f32); 8] = {
    let (row, diagonal) = (SIDE as isize, std::f32::consts::SQRT_2);
    [
        (1, 1.0),
        (-1, 1.0),
        (row, 1.0),
        (-row, 1.0),
        (row + 1, diagonal),
        (row - 1, diagonal),
        (1 - row, diagonal),
        (-1 - row, diagonal),
    ]
};
/// Climbing a metre is as hard as running this many.
const CLIMB: f32 = 4.0;
/// A metre gained from the danger is worth running this many.
const SAFETY: f32 = 2.5;

/// The direction in which to run from `danger`: along the way that gains most distance for least effort, around
/// whatever is solid and rather downhill than up. `None` if the animal is shut in.
pub(super) fn way_out(habitat: &Habitat, from: Vec2, danger: Vec2) -> Option<Vec2> {
    let place = |cell: usize| from + vec2((cell % SIDE) as f32, (cell / SIDE) as f32) - REACH as f32;
    let is_edge = |cell: usize| [cell % SIDE, cell / SIDE].iter().any(|&along| along == 0 || along == SIDE - 1);
    let heights: [Option<f32>; CELLS] = std::array::from_fn(|cell| {
        (cell == START || habitat.is_open(place(cell))).then(|| habitat.terrain.ground(place(cell)).height)
    });

    let (mut effort, mut came_from) = ([f32::INFINITY; CELLS], [START as u16; CELLS]);
    let (mut frontier, mut best) = (Frontier::new(), None::<(f32, usize)>);
    effort[START] = 0.0;
    frontier.push(0.0, START);
    while let Some((spent, cell)) = frontier.pop() {
        let Some(height) = heights[cell].filter(|_| spent == effort[cell]) else { continue };
        if is_edge(cell) {
            let worth = SAFETY * place(cell).distance(danger) - spent;
            best = best.filter(|best| best.0 >= worth).or(Some((worth, cell)));
            continue;
        }
        for (offset, length) in STEPS {
            let next = cell.wrapping_add_signed(offset);
            let Some(next_height) = heights[next] else { continue };
            let total = spent + length + CLIMB * (next_height - height).max(0.0);
            if total < effort[next] {
                (effort[next], came_from[next]) = (total, cell as u16);
                frontier.push(total, next);
            }
        }
    }

    // It heads for the farthest point of the path that it can run to in a straight line.
    let path = std::iter::successors(Some(best?.1), |&cell| Some(usize::from(came_from[cell])));
    let aim = path.take_while(|&cell| cell != START).find(|&cell| habitat.is_clear(from, place(cell)))?;
    (place(aim) - from).try_normalize()
}

/// A binary heap of cells, least effort first. The bits of floats above zero sort as the floats do.
struct Frontier {
    /// A cell enters at most once for each neighbour.
    entries: [u64; CELLS * STEPS.len()],
    len: usize,
}

impl Frontier {
    fn new() -> Self {
        Self { entries: [0; CELLS * STEPS.len()], len: 0 }
    }

    fn push(&mut self, effort: f32, cell: usize) {
        let (entry, mut at) = (u64::from(effort.to_bits()) << 32 | cell as u64, self.len);
        self.len += 1;
        while at > 0 && entry < self.entries[(at - 1) / 2] {
            self.entries[at] = self.entries[(at - 1) / 2];
            at = (at - 1) / 2;
        }
        self.entries[at] = entry;
    }

    fn pop(&mut self) -> Option<(f32, usize)> {
        self.len = self.len.checked_sub(1)?;
        let (least, last, mut at) = (self.entries[0], self.entries[self.len], 0);
        while 2 * at + 1 < self.len {
            // Past the end lies `last` itself, which stops the descent.
            let child = 2 * at + 1 + usize::from(self.entries[2 * at + 2] < self.entries[2 * at + 1]);
            if last <= self.entries[child] {
                break;
            }
            self.entries[at] = self.entries[child];
            at = child;
        }
        self.entries[at] = last;
        Some((f32::from_bits((least >> 32) as u32), least as u32 as usize))
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use hemiola_nav::{Grid, Shape};

    use super::*;
    use crate::Terrain;

    fn with_walls(walls: &[(Vec2, Vec2)]) -> Habitat {
        let mut grid = Grid::new(Vec2::splat(-32.0), 0.5, 128, 128).unwrap();
        walls.iter().for_each(|&(centre, half)| grid.add_obstacle(&Shape::rectangle(centre, half, 0.0)));
        Habitat { solids: Some(grid), ..Habitat::new(Terrain::new(1, 60.0).into(), Vec3::ZERO) }
    }

    #[test]
    fn an_animal_runs_from_the_danger_unless_the_only_gap_is_towards_it() {
        let way = |walls| way_out(&with_walls(walls), Vec2::ZERO, vec2(-20.0, 0.0));
        let (long, wide) = (vec2(3.6, 0.6), vec2(0.6, 3.6));
        let pen = [(vec2(0.0, 3.0), long), (vec2(0.0, -3.0), long), (vec2(3.0, 0.0), wide), (vec2(-3.0, 0.0), wide)];
        assert!(way(&[]).unwrap().x > 0.6);
        assert!(way(&pen[..3]).unwrap().x < -0.6);
        assert_eq!(way(&pen), None);
    }

    #[test]
    fn the_frontier_gives_the_least_effort_first() {
        let mut frontier = Frontier::new();
        (0..200).for_each(|cell| frontier.push((cell * 37 % 101) as f32, cell));
        let efforts: Vec<f32> = std::iter::from_fn(|| frontier.pop()).map(|(effort, _)| effort).collect();
        assert!(efforts.len() == 200 && efforts.is_sorted());
    }
}
