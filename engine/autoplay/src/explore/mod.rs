//! Exploring one map: choosing goals, walking to them, and coming free.

mod leg;
mod survey;

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec2;
use hemiola_jobs::{Background, Jobs};
use hemiola_nav::{Cell, Costs, Grid, NoPath, Path, Search};

use crate::coverage::{MapCoverage, Reach, Tile};
use crate::{Policy, Settings, Steering, say};
use leg::Leg;
use survey::Tiling;

/// Goals lie about this many tiles away or more, so that paths cross the tiles between at all angles and places.
const LEG_TILES: f32 = 1.5;
/// Seconds between two looks at a grid that keeps changing.
const SURVEY_INTERVAL: f32 = 2.0;
/// Seconds of backing away after getting stuck.
const BACK_AWAY: f32 = 0.6;
/// The extra cost of ground where the player got stuck, or where the game crashed.
const SNAG_COST: f32 = 150.0;
/// A goal is given up after getting stuck this often on the way to it.
const TRIES: u8 = 3;
/// The player is trapped after getting stuck this often in a row within a tile's width.
const TRAPPED: u32 = 6;

/// What came of a frame.
pub(crate) enum Step {
    Go(Steering),
    Stuck,
    /// Only starting the map again can help.
    Trapped,
    PassComplete,
}

enum State {
    Idle,
    Searching(Background<Result<Path, NoPath>>),
    Walking(Leg),
    BackingAway { direction: Vec2, seconds: f32 },
}

pub(crate) struct Explorer {
    settings: Settings,
    /// Searches in the background, for a game that keeps real time.
    jobs: Option<Jobs>,
    random: fastrand::Rng,
    tiling: Tiling,
    /// Where the player arrived. Ground in reach of it counts, even while the player is shut in somewhere.
    start: Vec2,
    anchors: Vec<Option<Cell>>,
    /// The anchors of the tiles that are due.
    goals: Arc<Vec<Option<Cell>>>,
    costs: Costs,
    revision: u64,
    since_survey: f32,
    state: State,
    /// Whether the last search found nothing, so that the next should take any goal.
    search_failed: bool,
    /// Whether the player has been trapped with no path to anywhere.
    stranded: bool,
    last: Vec2,
    failures: HashMap<usize, u8>,
    /// Where the player last got stuck, and how often in a row.
    streak: (Vec2, u32),
}

impl Explorer {
    pub(crate) fn new(
        settings: &Settings,
        seed: u64,
        launch: u32,
        map: &mut MapCoverage,
        grid: &Grid,
        at: Vec2,
    ) -> Self {
        let tiling = Tiling::new(grid, settings.tile_size);
        if map.layout != tiling.layout {
            if !map.tiles.is_empty() {
                say(format_args!("the size of {} or of its tiles has changed, so its coverage starts again", map.name));
            }
            let tiles = vec![Tile::OutOfReach; tiling.layout.len()];
            *map = MapCoverage { layout: tiling.layout, tiles, ..MapCoverage::new(&map.name, map.fingerprint) };
        }
        map.begin_launch(launch, settings.passes.is_some());
        let mut explorer = Self {
            settings: settings.clone(),
            jobs: settings.real_time.then(|| Jobs::new(0)),
            random: fastrand::Rng::with_seed(seed),
            tiling,
            start: at,
            anchors: Vec::new(),
            goals: Arc::default(),
            costs: Costs::new(grid),
            revision: 0,
            since_survey: 0.0,
            state: State::Idle,
            search_failed: false,
            stranded: false,
            last: at,
            failures: HashMap::new(),
            streak: (at, 0),
        };
        for tile in (0..map.tiles.len()).filter(|&tile| map.tiles[tile] == Tile::Visited) {
            explorer.charge_visited(tile);
        }
        explorer.survey(map, grid, at);
        explorer
    }

    /// Whether the map and its grid are still those that this explorer was made for.
    pub(crate) fn fits(&self, map: &MapCoverage, grid: &Grid) -> bool {
        map.layout == self.tiling.layout && Tiling::new(grid, self.settings.tile_size).layout == map.layout
    }

    pub(crate) fn keep_real_time(&mut self, real_time: bool) {
        if real_time != self.jobs.is_some() {
            (self.state, self.jobs) = (State::Idle, real_time.then(|| Jobs::new(0)));
        }
    }

    /// Keeps away from the tile around a point.
    pub(crate) fn shun(&mut self, map: &mut MapCoverage, point: Vec2) {
        if let Some(tile) = map.layout.tile_at(point) {
            self.charge(self.tiling.cells(tile), SNAG_COST);
            self.give_up(map, tile);
        }
    }

    /// Takes in where the last frame, of `dt` seconds, left the player, and decides on the next.
    pub(crate) fn step(&mut self, map: &mut MapCoverage, grid: &Grid, at: Vec2, busy: bool, dt: f32) -> Step {
        let moved = at.distance(std::mem::replace(&mut self.last, at));
        // More than that in one frame is a leap by the game, not a walk.
        let stride = if moved < 2.0 * map.layout.tile { moved } else { 0.0 };
        map.walked += f64::from(stride);
        if busy || stride != moved {
            self.state = State::Idle;
        }
        self.since_survey += dt;
        if grid.revision() != self.revision && self.since_survey > SURVEY_INTERVAL {
            self.survey(map, grid, at);
        }
        if let Some(tile) = map.layout.tile_at(at) {
            let is_new = map.tiles[tile] != Tile::Visited;
            map.visit(tile);
            if is_new {
                Arc::make_mut(&mut self.goals)[tile] = None;
                self.charge_visited(tile);
                if self.is_pass_complete(map) {
                    return Step::PassComplete;
                }
            }
        }
        if busy { Step::Go(Steering::default()) } else { self.decide(map, grid, at, stride, dt) }
    }

    fn is_pass_complete(&self, map: &MapCoverage) -> bool {
        // A player who cannot leave the start has covered all that is in reach, and tested nothing.
        map.walked >= f64::from(map.layout.tile) && map.pass_covered() as f32 >= self.settings.pass_share
    }

    fn decide(&mut self, map: &mut MapCoverage, grid: &Grid, at: Vec2, stride: f32, dt: f32) -> Step {
        let stand = Step::Go(Steering::default());
        // The second round sets out on a new leg in the frame in which the last one ended.
        for _ in 0..3 {
            let found = match &mut self.state {
                State::BackingAway { direction, seconds } if *seconds > 0.0 => {
                    *seconds -= dt;
                    return Step::Go(Steering { direction: *direction, jump: true });
                }
                State::Walking(leg) => {
                    match leg.follow(grid, at, stride, dt) {
                        Some(way) if leg.stalled > self.settings.stuck_after.as_secs_f32() => {
                            let (ahead, goal) = (leg.ahead(), leg.goal());
                            self.note_snag(map, ahead, goal);
                            return self.back_away(map, at, -way);
                        }
                        Some(direction) => return Step::Go(Steering { direction, jump: false }),
                        None => self.reach_goal(map),
                    }
                    continue;
                }
                State::Searching(search) => match search.try_take() {
                    Some(found) => found.unwrap_or(Err(NoPath::GaveUp)),
                    None => return stand,
                },
                State::Idle | State::BackingAway { .. } => {
                    if self.is_pass_complete(map) {
                        return Step::PassComplete;
                    }
                    match (self.next_search(grid, at), &self.jobs) {
                        (Some(search), Some(jobs)) => {
                            self.state = State::Searching(search.spawn(grid, jobs));
                            return stand;
                        }
                        (search, _) => search.map_or(Err(NoPath::Unreachable), |search| search.run(grid)),
                    }
                }
            };
            match found {
                Ok(path) => (self.state, self.search_failed) = (State::Walking(Leg::new(path)), false),
                Err(_) if !std::mem::replace(&mut self.search_failed, true) => self.survey_anew(map, grid, at),
                Err(_) => {
                    let anywhere = Vec2::from_angle(self.random.f32() * std::f32::consts::TAU);
                    let step = self.back_away(map, at, anywhere);
                    if matches!(step, Step::Trapped) && !std::mem::replace(&mut self.stranded, true) {
                        self.survey(map, grid, at);
                    }
                    return step;
                }
            }
        }
        stand
    }

    fn reach_goal(&mut self, map: &mut MapCoverage) {
        // A fast player can count as arrived without having entered the tile.
        if let State::Walking(leg) = std::mem::replace(&mut self.state, State::Idle) {
            self.count_failure(map, self.tiling.tile_of(leg.goal()));
        }
    }

    fn next_search(&mut self, grid: &Grid, at: Vec2) -> Option<Search> {
        let from = grid.nearest_open(at, self.tiling.layout.tile)?;
        let search = match self.settings.policy {
            Policy::Random => {
                let anchors: Vec<Cell> = self.anchors.iter().flatten().copied().filter(|&cell| cell != from).collect();
                Search::new(from, self.random.choice(anchors)?)
            }
            Policy::Coverage => {
                let away = move |cell: Cell| (cell.x.abs_diff(from.x) as f32).hypot(cell.y.abs_diff(from.y) as f32);
                let distances = || self.goals.iter().flatten().map(|&cell| away(cell));
                distances().next()?;
                let leg = LEG_TILES * self.tiling.side() as f32 * (0.75 + 0.5 * self.random.f32());
                // Before a long walk, it takes the tiles beside it too.
                let more_nearby = distances().any(|distance| (leg..2.0 * leg).contains(&distance));
                let least = if more_nearby && !self.search_failed { leg } else { 0.0 };
                let (goals, tiling) = (Arc::clone(&self.goals), self.tiling);
                Search::nearest(from, move |cell| goals[tiling.tile_of(cell)] == Some(cell) && away(cell) >= least)
            }
        };
        Some(search.costs(&self.costs))
    }

    /// Makes paths avoid the ground ahead, which the grid calls open and the player cannot cross.
    fn note_snag(&mut self, map: &mut MapCoverage, ahead: Cell, goal: Cell) {
        let around = |middle: u32| middle.saturating_sub(1)..=middle + 1;
        self.charge(around(ahead.y).flat_map(|y| around(ahead.x).map(move |x| Cell::new(x, y))), SNAG_COST);
        self.count_failure(map, self.tiling.tile_of(goal));
    }

    fn count_failure(&mut self, map: &mut MapCoverage, tile: usize) {
        if map.tiles[tile].is_due() {
            let failures = self.failures.entry(tile).or_default();
            *failures += 1;
            if *failures >= TRIES {
                self.give_up(map, tile);
            }
        }
    }

    fn give_up(&mut self, map: &mut MapCoverage, tile: usize) {
        map.give_up(tile);
        Arc::make_mut(&mut self.goals)[tile] = None;
    }

    fn back_away(&mut self, map: &mut MapCoverage, at: Vec2, back: Vec2) -> Step {
        let direction = Vec2::from_angle(2.4 * (self.random.f32() - 0.5)).rotate(back);
        self.state = State::BackingAway { direction, seconds: BACK_AWAY };
        let (place, count) = self.streak;
        self.streak = if place.distance(at) < map.layout.tile { (place, count + 1) } else { (at, 1) };
        if self.streak.1 < TRAPPED {
            return Step::Stuck;
        }
        self.streak.1 = 0;
        self.shun(map, at);
        Step::Trapped
    }

    fn survey_anew(&mut self, map: &mut MapCoverage, grid: &Grid, at: Vec2) {
        self.state = State::Idle;
        self.survey(map, grid, at);
    }

    /// Finds out which tiles are in reach.
    fn survey(&mut self, map: &mut MapCoverage, grid: &Grid, at: Vec2) {
        let starts = [self.start, at].into_iter().filter_map(|point| grid.nearest_open(point, map.layout.tile));
        self.anchors = self.tiling.anchors(grid, starts);
        // A player who begins off the grid may yet get onto it, so nothing is known to be cut off.
        let is_known = self.stranded || self.anchors.iter().any(Option::is_some);
        for (tile, anchor) in self.anchors.iter().enumerate() {
            let reach = match anchor {
                Some(_) => Reach::Unvisited,
                None if is_known && self.tiling.has_ground(grid, tile) => Reach::CutOff,
                None => Reach::Solid,
            };
            map.survey(tile, reach);
        }
        let goals = map.tiles.iter().zip(&self.anchors).map(|(tile, anchor)| anchor.filter(|_| tile.is_due()));
        self.goals = Arc::new(goals.collect());
        (self.revision, self.since_survey) = (grid.revision(), 0.0);
        if matches!(&self.state, State::Walking(leg) if !leg.path.is_open(grid)) {
            self.state = State::Idle;
        }
    }

    fn charge_visited(&mut self, tile: usize) {
        if self.settings.policy == Policy::Coverage {
            self.charge(self.tiling.cells(tile), self.settings.visited_cost);
        }
    }

    fn charge(&mut self, cells: impl Iterator<Item = Cell>, cost: f32) {
        cells.for_each(|cell| self.costs.set(cell, self.costs.get(cell) + cost));
    }
}
