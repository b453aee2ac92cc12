//! A colony of 50,000 citizens that is saved, loaded and rolled back, and goes on identically each time.
//!
//! Citizens walk in every frame and think under a budget. Every two seconds a bell sends a district on a path search, which
//! is a long task. The nearest gossip more, by their tier. The fields' data lives outside the manager, and the fair is a
//! set that comes and goes.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::Duration;

use hemiola_tick::{
    Budget, Context, Handle, Jobs, PriorityInput, Receive, SetId, Settings, Snapshot, Tick, Ticks, Tier, Viewer,
};
use serde::{Deserialize, Serialize};

const CITIZENS: u32 = 50_000;
const FRAME: Duration = Duration::from_micros(16_667);

#[derive(Clone, Serialize, Deserialize)]
struct Citizen {
    position: [f32; 2],
    velocity: [f32; 2],
    mind: u64,
    /// The slices that its path search still needs.
    search: u32,
    friend: Option<Handle<Citizen>>,
    hunger: f32,
    fed_at: Duration,
}

#[derive(Clone, Serialize, Deserialize)]
struct Meal;

fn think(mind: u64, rounds: u32) -> u64 {
    (0..rounds).fold(mind, |mind, _| (mind ^ mind >> 29).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

impl Tick for Citizen {
    fn tick(&mut self, _: &(), cx: &mut Context<Self>) {
        // Only the time since the meal counts, however long this citizen had waited before it.
        self.hunger += cx.dt_since(self.fed_at);
        if self.search > 0 {
            (self.mind, self.search) = (think(self.mind, 5_000), self.search - 1);
            cx.charge(50); // a slice costs as much as 50 ordinary ticks
            return cx.tick_again();
        }
        self.mind = think(self.mind, [400, 100, 20][cx.tier()]);
        self.velocity = [8, 16].map(|shift| f32::from((self.mind >> shift) as i8) / 100.0);
        match self.friend.filter(|_| self.mind.is_multiple_of(8)) {
            Some(friend) => cx.send(friend, Meal),
            None if self.mind % 100 == 1 => cx.sleep_for(cx.handle(), Duration::from_secs(1)),
            None => {}
        }
    }

    fn priority_input(&self) -> Option<PriorityInput> {
        Some(PriorityInput::at([self.position[0], 0.0, self.position[1]]))
    }
}

impl Receive<Meal> for Citizen {
    fn receive(&mut self, _: Meal, cx: &mut Context<Self>) {
        (self.hunger, self.fed_at) = (0.0, cx.time());
    }
}

struct Colony {
    ticks: Ticks,
    citizens: SetId<Citizen>,
    /// Its objects are indices into `crops`.
    fields: SetId<usize>,
    crops: Vec<f32>,
}

impl Colony {
    /// A new game and a loaded one both begin here, so that they have the same sets.
    fn empty(workers: usize) -> Result<Self, Box<dyn Error>> {
        let mut ticks = Ticks::new(Jobs::new(workers));
        let tiers = vec![Tier::top(40), Tier::above(0.1)];
        let citizens =
            ticks.add_set("citizens", Settings::all_cores(Budget::Count(8_000)).with(|s| s.tiers = tiers))?;
        ticks.register_serde(citizens, 1);
        ticks.register_serde_message::<Meal, _>(citizens, "meal");
        let fields = ticks.add_driven_set("fields", Settings::round_robin(Budget::Count(100)), |_| None)?;
        ticks.register_serde(fields, 1);
        Ok(Self { ticks, citizens, fields, crops: vec![0.0; 2_000] })
    }

    fn found(&mut self) {
        let mut friend = None;
        for number in 0..CITIZENS {
            let (position, mind) = ([number % 250, number / 250].map(|step| step as f32 * 2.0), u64::from(number));
            let (velocity, search, hunger, fed_at) = Default::default();
            friend = Some(self.ticks[self.citizens].insert(Citizen {
                position,
                velocity,
                mind,
                search,
                friend,
                hunger,
                fed_at,
            }));
        }
        self.ticks[self.fields].extend(0..self.crops.len());
    }

    fn frame(&mut self, number: u32) {
        let Self { ticks, citizens, fields, crops } = self;
        if number % 120 == 30 {
            let district: Vec<_> =
                ticks[*citizens].iter().map(|(handle, _)| handle).skip(number as usize).take(200).collect();
            for handle in district {
                ticks[*citizens].get_mut(handle).into_iter().for_each(|citizen| citizen.search = 20);
            }
        }
        ticks.set_viewers(&[Viewer::at([number as f32 * 0.2, 0.0, 100.0])]);
        ticks.begin_frame(FRAME);
        ticks.update_all_parallel(*citizens, |citizen, dt| {
            citizen.position = [0, 1].map(|axis| citizen.position[axis] + citizen.velocity[axis] * dt);
        });
        ticks.run(&mut ());
        ticks.run_set(*fields, |field, cx| crops[*field] += cx.dt());
    }

    /// Returns a hash of the colony afterwards, and of who changed tier on the way.
    fn play(&mut self, frames: Range<u32>) -> u64 {
        let mut hasher = DefaultHasher::new();
        for number in frames {
            self.frame(number);
            // A game would start and stop their sounds here.
            self.ticks[self.citizens].tier_changes().for_each(|change| (change.handle, change.to).hash(&mut hasher));
        }
        for (handle, citizen) in self.ticks[self.citizens].iter() {
            (handle, citizen.mind, citizen.position.map(f32::to_bits), citizen.hunger.to_bits()).hash(&mut hasher);
        }
        self.crops.iter().for_each(|crop| crop.to_bits().hash(&mut hasher));
        hasher.finish()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut colony = Colony::empty(1)?;
    colony.found();
    let fair = colony.ticks.add_set::<Citizen>("fair", Settings::batched())?;
    colony.play(0..20);
    colony.ticks.remove_set(fair)?;
    colony.play(20..155);
    let stats = colony.ticks[colony.citizens].stats();
    println!("frame 155: {} ticks and {} search slices in {:.2?}", stats.ticked, stats.extra_slices, stats.spent);

    // The manager saves what it holds. The crops are the game's own to save.
    let (bytes, crops, mut snapshot) = (colony.ticks.save()?, colony.crops.clone(), Snapshot::default());
    colony.ticks.snapshot(&mut snapshot)?;
    let future = colony.play(155..355);
    println!("200 frames later: {future:016x}");

    colony.ticks.restore(&snapshot)?;
    colony.crops.clone_from(&crops);
    assert_eq!(colony.play(155..355), future);
    println!("rolled back: identical");

    for workers in [0, 3] {
        let mut loaded = Colony { crops: crops.clone(), ..Colony::empty(workers)? };
        loaded.ticks.load(&bytes)?;
        assert_eq!(loaded.play(155..355), future);
        println!("loaded from {} kB, on {workers} workers: identical", bytes.len() / 1_000);
    }
    Ok(())
}

#[test]
fn it_goes_on_identically() {
    main().unwrap();
}
