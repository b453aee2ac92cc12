//! Our search beside the `pathfinding` crate's A*, on the same grids and queries.

#[path = "../tests/nav/peer.rs"]
mod peer;

use std::time::Instant;

use hemiola_nav::Search;

fn main() {
    println!("512 by 512 cells, 300 queries; ms as p50 / p99 / max, and the ratio of the total times");
    for share in [0.1, 0.25, 0.35] {
        let mut random = fastrand::Rng::with_seed(1);
        let grid = peer::rubble(&mut random, 512, share);
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..300 {
            let [from, to] = [(); 2].map(|()| peer::open_cell(&mut random, &grid));
            let start = Instant::now();
            let ours = Search::new(from, to).run(&grid).map_or(-1.0, |path| path.length());
            times[0].push(start.elapsed().as_secs_f64() * 1e3);
            let start = Instant::now();
            let theirs = peer::cheapest(&grid, None, from, to).unwrap_or(-1.0);
            times[1].push(start.elapsed().as_secs_f64() * 1e3);
            assert!((ours - theirs).abs() < 1e-3);
        }
        let ratio = times[1].iter().sum::<f64>() / times[0].iter().sum::<f64>();
        let [ours, theirs] = times.map(|mut times| {
            times.sort_by(f64::total_cmp);
            format!("{:.2} / {:.2} / {:.2}", times[150], times[297], times[299])
        });
        println!("{:.0}% blocked: hemiola-nav {ours}, pathfinding {theirs}, {ratio:.2} times", share * 100.0);
    }
}
