//! State a frame rate, and let three sets share what the rest of the frame leaves. Then ask why an object did not tick.

use std::time::{Duration, Instant};

use hemiola_tick::{Context, Error, FrameBudget, Jobs, PriorityInput, Settings, Tick, Ticks, Viewer};

struct Walker {
    position: [f32; 3],
    heading: f32,
}

impl Tick for Walker {
    fn tick(&mut self, _world: &(), cx: &mut Context<Self>) {
        let [x, _, z] = self.position;
        self.heading += (0.1 * x).sin() * (0.1 * z).cos() * cx.dt();
        let (x, z) = (x + self.heading.cos() * cx.dt(), z + self.heading.sin() * cx.dt());
        self.position = [x, (0.02 * x).sin() + (0.03 * z).sin(), z];
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at(self.position))
    }
}

fn main() -> Result<(), Error> {
    let mut ticks = Ticks::new(Jobs::default());
    ticks.set_frame_budget(FrameBudget::Rate(60.0))?;
    ticks.set_viewers(&[Viewer::at([0.0; 3])]);
    let mut farthest = None;
    for (name, count) in [("guards", 500), ("villagers", 300_000), ("crows", 300_000)] {
        let set = ticks.add_set(name, Settings::budgeted())?;
        for i in 0..count {
            let position = [(i % 600) as f32, 0.0, (i / 600) as f32];
            farthest = Some(ticks[set].insert(Walker { position, heading: i as f32 }));
        }
    }

    for other_work in [4, 12].map(Duration::from_millis) {
        let start = Instant::now();
        for _ in 0..60 {
            ticks.begin_frame(Duration::from_secs(1) / 60);
            std::thread::sleep(other_work);
            ticks.run(&mut ());
        }
        println!("With {other_work:?} of other work, a frame takes {:.1?}:", start.elapsed() / 60);
        for set in ticks.stats() {
            println!("  {:<10} {:>6} of {:>6} ticked in {:.2?}", set.name, set.ticked, set.objects, set.spent);
        }
    }
    if let Some(crow) = farthest {
        println!("The farthest crow: {}", ticks.explain(crow));
    }
    Ok(())
}
