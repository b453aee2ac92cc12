//! The data stays in an ECS. A tick set holds only ids, and decides whose turn it is.

use std::time::Duration;

use hecs::{Entity, World};
use hemiola_tick::{Budget, Context, Error, Handle, Jobs, LocalTick, PriorityInput, Settings, Ticks, Viewer};

struct Position([f32; 3]);

#[derive(Default)]
struct Mind {
    thoughts: u32,
    age: f32,
}

/// Stands for an entity in the set. The entity keeps the `Handle<Thinker>` as a component.
struct Thinker(Entity);

impl LocalTick<World> for Thinker {
    fn tick(&mut self, world: &mut World, cx: &mut Context<Self>) {
        // An entity that was despawned takes its id out of the set.
        let Ok(mind) = world.query_one_mut::<&mut Mind>(self.0) else { return cx.remove(cx.handle()) };
        mind.thoughts += 1;
        mind.age += cx.dt();
    }
}

fn main() -> Result<(), Error> {
    let mut world = World::new();
    let mut ticks = Ticks::new(Jobs::default());
    let thinkers = ticks.add_local_set("thinkers", Settings::priority_async(Budget::Count(2000)))?;

    let mut entities = Vec::new();
    for number in 0..50_000 {
        let entity = world.reserve_entity();
        let handle = ticks[thinkers].insert(Thinker(entity));
        world.spawn_at(entity, (Position([number as f32 * 0.02, 0.0, 0.0]), Mind::default(), handle));
        entities.push(entity);
    }

    for frame in 0..600 {
        // Priority inputs go in by the batch: feed those that moved, as often as suits their speed.
        if frame % 60 == 0 {
            let placed = world.query_mut::<(&Handle<Thinker>, &Position)>().into_iter();
            ticks[thinkers].feed(placed.map(|(handle, position)| (*handle, PriorityInput::at(position.0))));
        }
        ticks.set_viewers(&[Viewer::at([0.0, 0.0, 0.0])]);
        ticks.begin_frame(Duration::from_millis(16));
        // The world is yours while a worker ranks the ids...
        if frame == 300 {
            entities.drain(49_000..).for_each(|entity| _ = world.despawn(entity));
        }
        // ...and is lent for the ticks alone.
        ticks.run(&mut world);
    }

    println!(
        "{} ids for {} entities. Those that tick less often get longer steps:",
        ticks[thinkers].len(),
        world.len()
    );
    for entity in [0, 1000, 5000, 48_000].map(|number| entities[number]) {
        if let Ok((Position([metres, ..]), mind)) = world.query_one_mut::<(&Position, &Mind)>(entity) {
            println!("{metres:>5.0} m away: {:>3} ticks, {:.1} s old", mind.thoughts, mind.age);
        }
    }
    Ok(())
}
