//! Cellars, a tiny game: a mouse runs about two cellars, and gathers crumbs. It knows nothing of the autoplayer.

use glam::{Vec2, vec2};
use hemiola_nav::{Grid, Shape};
use hemiola_trace::{MemoryTag, Stat, zone};

pub const CELLARS: [&str; 2] = ["barrels", "vaults"];
/// Metres.
pub const SIDE: f32 = 160.0;
/// Metres a second.
const SPEED: f32 = 6.0;

pub struct Cellars {
    pub cellar: String,
    pub floor: Grid,
    pub mouse: Vec2,
    /// What stops the mouse although the grid does not show it: the kind of mistake that an autoplayer finds.
    pub glass: Vec<Shape>,
    crumbs: Vec<Vec2>,
    gathered: Stat,
}

impl Cellars {
    pub fn new(cellar: &str) -> Self {
        let _memory = MemoryTag::new("cellar").enter();
        let mut floor = Grid::new(Vec2::ZERO, 1.0, SIDE as u32, SIDE as u32).expect("the size is in range");
        let mut random = fastrand::Rng::with_seed(7);
        let mut anywhere = || vec2(random.f32(), random.f32()) * (SIDE - 12.0) + 12.0;
        if cellar == "vaults" {
            // Walls with doorways, and one vault in a corner that has none.
            for line in [40.0, 80.0, 120.0] {
                for (middle, half) in [(8.0, 8.0), (40.0, 16.0), (80.0, 16.0), (132.0, 28.0)] {
                    floor.add_obstacle(&Shape::rectangle(vec2(line, middle), vec2(1.0, half), 0.0));
                    floor.add_obstacle(&Shape::rectangle(vec2(middle, line), vec2(half, 1.0), 0.0));
                }
            }
        } else {
            (0..40).for_each(|_| floor.add_obstacle(&Shape::circle(anywhere(), 4.0)));
        }
        let crumbs = (0..400).map(|_| anywhere()).collect();
        let gathered = Stat::counter("mouse/crumbs");
        Self { cellar: cellar.to_owned(), floor, mouse: vec2(3.5, 3.5), glass: Vec::new(), crumbs, gathered }
    }

    /// Plays one frame. The mouse slides along walls.
    pub fn step(&mut self, direction: Vec2, seconds: f32) {
        let _zone = zone!("move the mouse");
        let step = direction * SPEED * seconds;
        let free = |to: &Vec2| {
            self.floor.cell_at(*to).is_some_and(|cell| self.floor.is_open(cell))
                && self.glass.iter().all(|pane| pane.distance(*to) > 0.0)
        };
        let tries = [step, step * Vec2::X, step * Vec2::Y].map(|step| self.mouse + step);
        self.mouse = tries.into_iter().find(free).unwrap_or(self.mouse);
        let before = self.crumbs.len();
        self.crumbs.retain(|crumb| crumb.distance_squared(self.mouse) > 4.0);
        self.gathered.add((before - self.crumbs.len()) as f64);
    }

    /// The floor around the mouse, from above, as RGBA.
    pub fn draw(&self, [width, height]: [u32; 2]) -> Vec<u8> {
        let pixel = |index: u32| {
            let offset =
                (vec2((index % width) as f32, (index / width) as f32) - vec2(width as f32, height as f32) / 2.0) / 3.0;
            match self.floor.cell_at(self.mouse + offset).filter(|&cell| self.floor.is_open(cell)) {
                _ if offset.length() < 1.2 => [250, 240, 230, 255],
                Some(cell) if (cell.x / 4 + cell.y / 4) % 2 == 0 => [120, 104, 88, 255],
                Some(_) => [108, 94, 80, 255],
                None => [40, 32, 28, 255],
            }
        };
        (0..width * height).flat_map(pixel).collect()
    }
}
