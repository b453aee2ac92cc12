//! Objects that interact: 80,000 soldiers read each other and trade blows from a parallel loop, without a lock.
//!
//! The battle is fought on one thread and then on four, and ends the same way both times.

use std::time::{Duration, Instant};

use hemiola_tick::{Context, Error, Handle, Jobs, Publish, Receive, Settings, Tick, Ticks};

/// Metres along each side of the field.
const SIDE: usize = 400;
const CELL: usize = 4;

struct Soldier {
    position: [f32; 2],
    team: usize,
    health: f32,
    target: Option<Handle<Soldier>>,
}

/// The world that ticks read: for each cell, one soldier of each team who stood in it when the frame began.
struct Field(Vec<[Option<Handle<Soldier>>; 2]>);

fn cell(position: [f32; 2]) -> usize {
    let [x, y] = position.map(|metres| (metres as usize).min(SIDE - 1) / CELL);
    y * (SIDE / CELL) + x
}

/// What other soldiers may read.
impl Publish for Soldier {
    type View = [f32; 2];

    fn publish(&self) -> [f32; 2] {
        self.position
    }
}

struct Blow(f32);

/// Messages arrive after the ticks, in an order that does not depend on the threads.
impl Receive<Blow> for Soldier {
    fn receive(&mut self, Blow(damage): Blow, _: &mut Context<Self>) {
        self.health -= damage;
    }
}

impl Tick<Field> for Soldier {
    fn tick(&mut self, field: &Field, cx: &mut Context<Self>) {
        if self.health <= 0.0 {
            return cx.remove(cx.handle());
        }
        // The handle of a fallen soldier reads as `None`, even when its slot has been reused.
        let Some((target, there)) = self.target.and_then(|target| Some((target, *cx.read(target)?))) else {
            self.target = field.0[cell(self.position)][1 - self.team];
            return;
        };
        let [x, y] = [0, 1].map(|axis| there[axis] - self.position[axis]);
        let distance = (x * x + y * y).sqrt();
        if distance < 1.0 {
            cx.send(target, Blow(20.0 * cx.dt()));
        } else {
            self.position[0] += x / distance * 2.0 * cx.dt();
            self.position[1] += y / distance * 2.0 * cx.dt();
        }
    }
}

/// Returns the survivors of each team.
fn fight(workers: usize) -> Result<[usize; 2], Error> {
    let mut ticks = Ticks::new(Jobs::new(workers));
    let soldiers = ticks.add_set("soldiers", Settings::parallel())?;
    ticks.publish(soldiers);
    ticks[soldiers].extend((0..80_000_u32).map(|number| {
        let scatter = |step: f64| ((f64::from(number) * step).fract() * SIDE as f64) as f32;
        let position = [scatter(0.754_877_666), scatter(0.569_840_291)];
        Soldier { position, team: number as usize % 2, health: 80.0 + (number % 41) as f32, target: None }
    }));

    let mut field = Field(vec![[None; 2]; (SIDE / CELL).pow(2)]);
    let start = Instant::now();
    for _ in 0..300 {
        ticks.begin_frame(Duration::from_millis(16));
        field.0.fill([None; 2]);
        for (handle, soldier) in ticks[soldiers].iter() {
            field.0[cell(soldier.position)][soldier.team] = Some(handle);
        }
        ticks.run(&mut field);
    }
    let left = [0, 1].map(|team| ticks[soldiers].iter().filter(|(_, soldier)| soldier.team == team).count());
    println!("{workers} workers: {left:?} left standing, at {:.2?} a frame", start.elapsed() / 300);
    Ok(left)
}

fn main() -> Result<(), Error> {
    assert_eq!(fight(0)?, fight(3)?);
    Ok(())
}
