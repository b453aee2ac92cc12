//! A million sheep in your own loop, for two milliseconds a frame.

use std::time::Duration;

use hemiola_tick::{Context, Error, FrameBudget, Jobs, PriorityInput, Settings, Tick, Ticks, Viewer};

struct Sheep {
    position: [f32; 3],
    hunger: f32,
}

impl Tick for Sheep {
    fn tick(&mut self, _world: &(), cx: &mut Context<Self>) {
        self.hunger += cx.dt(); // all the time since this sheep last ticked
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at(self.position))
    }
}

fn main() -> Result<(), Error> {
    let mut ticks = Ticks::new(Jobs::default());
    ticks.set_frame_budget(FrameBudget::Time(Duration::from_millis(2)))?;
    let sheep = ticks.add_set("sheep", Settings::budgeted())?;
    let grid = (0..1_000_000).map(|i| [(i % 1000) as f32, 0.0, (i / 1000) as f32]);
    ticks[sheep].extend(grid.map(|position| Sheep { position, hunger: 0.0 }));

    for frame in 0..60 {
        ticks.set_viewers(&[Viewer::at([frame as f32, 0.0, 500.0])]);
        ticks.begin_frame(Duration::from_secs(1) / 60); // a worker starts ranking
        #[cfg(not(target_family = "wasm"))]
        std::thread::sleep(Duration::from_millis(8)); // your input, physics and drawing
        ticks.run(&mut ()); // the sheep that matter most tick
    }
    let stats = ticks[sheep].stats();
    println!("{} of {} sheep ticked in {:.2?}", stats.ticked, stats.objects, stats.spent);
    assert!(ticks[sheep].iter().any(|(_, sheep)| sheep.hunger > 0.0));
    Ok(())
}
