//! Grids and searches, through the public API.

mod peer;

use glam::{Vec2, vec2};
use hemiola_jobs::Jobs;
use hemiola_nav::{Cell, Costs, Grid, NoPath, Search, Shape};

#[test]
fn searches_and_regions_agree_with_another_implementation() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut outcomes = [0; 2];
    for round in 0..200 {
        let grid = peer::rubble(&mut random, 45, 0.35);
        let mut costs = Costs::new(&grid);
        for _ in 0..round % 2 * 900 {
            costs.set(peer::open_cell(&mut random, &grid), random.f32() * 9.0);
        }
        let [from, to] = [(); 2].map(|()| peer::open_cell(&mut random, &grid));
        let expected = peer::cheapest(&grid, Some(&costs), from, to);
        assert_eq!(grid.reachable(from).contains(to), expected.is_some());
        outcomes[usize::from(expected.is_some())] += 1;
        for search in [Search::new(from, to), Search::nearest(from, move |cell| cell == to)] {
            match (search.costs(&costs).run(&grid), expected) {
                (Ok(path), Some(cost)) => {
                    assert!((path.cost() - cost).abs() < 1e-3, "{} against {cost}", path.cost());
                    assert!(path.is_open(&grid));
                    assert_eq!((path.cells()[0], path.cells().last()), (from, Some(&to)));
                }
                (found, expected) => assert_eq!((found, expected), (Err(NoPath::Unreachable), None)),
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 20), "{outcomes:?}");
}

#[test]
fn paths_follow_overlapping_obstacles_and_a_background_search_keeps_its_snapshot() {
    let mut grid = Grid::new(vec2(-20.0, -20.0), 0.5, 80, 80).unwrap();
    let search = Search::new(grid.cell_at(vec2(-15.0, 0.0)).unwrap(), grid.cell_at(vec2(15.0, 0.0)).unwrap());
    let jobs = Jobs::new(0);
    let pending = search.spawn(&grid, &jobs);
    let (wall, rock) = (Shape::rectangle(Vec2::ZERO, vec2(0.01, 40.0), 0.5), Shape::circle(Vec2::ZERO, 3.0));
    grid.add_obstacle(&wall);
    grid.add_obstacle(&rock);
    let straight = pending.wait().unwrap().unwrap();
    assert_eq!(straight.length(), 30.0);
    assert!(!straight.is_open(&grid));
    assert_eq!(search.run(&grid), Err(NoPath::Unreachable), "a thin slanted wall leaks");
    assert_eq!(search.clone().limit(10).run(&grid), Err(NoPath::GaveUp));

    grid.remove_obstacle(&wall);
    let around = search.run(&grid).unwrap();
    assert!(around.cells().iter().all(|&cell| rock.distance(grid.center(cell)) > 0.0));
    let beside = grid.center(grid.nearest_open(vec2(1.0, 0.0), 5.0).unwrap());
    assert!((3.0..4.0).contains(&beside.x), "{beside}");
    grid.remove_obstacle(&rock);
    assert_eq!(grid.reachable(Cell::new(0, 0)).cells().count(), 6400);
}

#[test]
fn a_shape_pushes_points_to_its_edge() {
    let shape = Shape::rectangle(vec2(3.0, 1.0), vec2(4.0, 1.0), 0.7).grown(0.4);
    assert!(shape.distance(vec2(3.0 + 3.9 * 0.7f32.cos(), 1.0 - 3.9 * 0.7f32.sin())) < 0.0);
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..1000 {
        let point = vec2(random.f32(), random.f32()) * 10.0 - 3.0;
        assert!((shape.distance(shape.push_out(point)) - shape.distance(point).max(0.0)).abs() < 1e-4);
    }
}

#[test]
fn a_line_does_not_squeeze_between_corners() {
    let mut grid = Grid::new(Vec2::ZERO, 1.0, 4, 3).unwrap();
    grid.set_blocked(Cell::new(1, 0), true);
    grid.set_blocked(Cell::new(0, 1), true);
    assert!(!grid.is_line_open(Cell::new(0, 0), Cell::new(2, 2)));
    assert!(grid.is_line_open(Cell::new(3, 0), Cell::new(1, 2)));
    assert!(!grid.is_line_open(Cell::new(3, 0), Cell::new(0, 1)));
    assert!(!grid.is_line_open(Cell::new(3, 0), Cell::new(9, 0)));
}

#[test]
fn a_region_is_what_steps_to_four_neighbours_reach() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..200 {
        let (width, height, blocked) = (random.u32(1..150), random.u32(1..40), random.f32() * 0.5);
        let mut grid = Grid::new(Vec2::ZERO, 1.0, width, height).unwrap();
        (0..width * height).for_each(|at| grid.set_blocked(Cell::new(at % width, at / width), random.f32() < blocked));
        let from = Cell::new(random.u32(..=width), random.u32(..height));
        let (mut reached, mut edge) = (std::collections::BTreeSet::new(), vec![from]);
        while let Some(Cell { x, y }) = edge.pop() {
            if grid.is_open(Cell::new(x, y)) && reached.insert((y, x)) {
                edge.extend(
                    [(x + 1, y), (x.wrapping_sub(1), y), (x, y + 1), (x, y.wrapping_sub(1))]
                        .map(|(x, y)| Cell::new(x, y)),
                );
            }
        }
        let region = grid.reachable(from);
        assert!(region.len() == reached.len() && region.cells().map(|cell| (cell.y, cell.x)).eq(reached));
    }
}
