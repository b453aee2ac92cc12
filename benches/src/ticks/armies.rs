//! The contenders of `battle`. A frame counts the grid's rebuilding, the fighting, and the delivery of every hit.

use std::time::Duration;

use hecs::Entity;
use hemiola_jobs::Jobs;
use hemiola_tick::{Context, Handle, LocalTick, Receive, SetId, Settings, Tick, Ticks};

use super::battle::{Grid, Soldier};
use super::storage::sum;
use super::{DT, FRAME};
use crate::case::timed;
use crate::{Contender, Entry};

pub(super) fn entries(workers: usize) -> Vec<Entry> {
    vec![
        Entry::new("vec", || InVec { soldiers: Soldier::army().collect(), grid: Grid::new(), hits: Vec::new() }),
        Entry::new("hecs", InHecs::new),
        Entry::new("hemiola", move || InSet::new(Settings::batched(), workers)),
        Entry::new("hemiola-parallel", move || InSet::new(Settings::parallel(), workers)),
        Entry::new("hemiola-hecs", move || IdsInSet::new(workers)),
    ]
}

struct InVec {
    soldiers: Vec<Soldier>,
    grid: Grid<u32>,
    hits: Vec<(u32, i32)>,
}

impl Contender for InVec {
    fn frame(&mut self) -> Duration {
        timed(|| {
            self.grid.rebuild((0..).zip(&self.soldiers));
            self.hits.extend(self.soldiers.iter_mut().filter_map(|soldier| soldier.fight(&self.grid, DT)));
            self.hits.drain(..).for_each(|(target, damage)| self.soldiers[target as usize].suffer(damage));
        })
    }

    fn checksum(&mut self) -> u64 {
        sum(self.soldiers.iter().map(Soldier::checksum))
    }
}

struct InHecs {
    world: hecs::World,
    grid: Grid<Entity>,
    hits: Vec<(Entity, i32)>,
}

impl InHecs {
    fn new() -> Self {
        let mut world = hecs::World::new();
        Soldier::army().for_each(|soldier| _ = world.spawn((soldier,)));
        Self { world, grid: Grid::new(), hits: Vec::new() }
    }

    fn rebuild_grid(&mut self) {
        self.grid.rebuild(self.world.query_mut::<(Entity, &Soldier)>().into_iter());
    }

    fn deliver_hits(&mut self) {
        let mut soldiers = self.world.view_mut::<&mut Soldier>();
        for (target, damage) in self.hits.drain(..) {
            if let Some(soldier) = soldiers.get_mut(target) {
                soldier.suffer(damage);
            }
        }
    }
}

impl Contender for InHecs {
    fn frame(&mut self) -> Duration {
        timed(|| {
            self.rebuild_grid();
            let soldiers = self.world.query_mut::<&mut Soldier>().into_iter();
            self.hits.extend(soldiers.filter_map(|soldier| soldier.fight(&self.grid, DT)));
            self.deliver_hits();
        })
    }

    fn checksum(&mut self) -> u64 {
        sum(self.world.query_mut::<&Soldier>().into_iter().map(Soldier::checksum))
    }
}

struct Hit(i32);

impl Tick<Grid<Handle<Soldier>>> for Soldier {
    #[inline]
    fn tick(&mut self, grid: &Grid<Handle<Self>>, cx: &mut Context<'_, Self>) {
        if let Some((target, damage)) = self.fight(grid, cx.dt()) {
            cx.send(target, Hit(damage));
        }
    }
}

impl Receive<Hit> for Soldier {
    #[inline]
    fn receive(&mut self, Hit(damage): Hit, _: &mut Context<Self>) {
        self.suffer(damage);
    }
}

struct InSet {
    ticks: Ticks<Grid<Handle<Soldier>>>,
    soldiers: SetId<Soldier>,
    grid: Grid<Handle<Soldier>>,
}

impl InSet {
    fn new(settings: Settings, workers: usize) -> Self {
        let mut ticks = Ticks::new(Jobs::new(workers));
        let soldiers = ticks.add_set("soldiers", settings).expect("valid settings");
        Soldier::army().for_each(|soldier| _ = ticks[soldiers].insert(soldier));
        Self { ticks, soldiers, grid: Grid::new() }
    }
}

impl Contender for InSet {
    fn frame(&mut self) -> Duration {
        timed(|| {
            self.grid.rebuild(self.ticks[self.soldiers].iter());
            self.ticks.begin_frame(FRAME);
            self.ticks.run(&mut self.grid);
        })
    }

    fn checksum(&mut self) -> u64 {
        sum(self.ticks[self.soldiers].iter().map(|(_, soldier)| soldier.checksum()))
    }
}

/// Stands in a tick set for a soldier whose data stays in hecs.
struct Id(Entity);

impl LocalTick<InHecs> for Id {
    fn tick(&mut self, army: &mut InHecs, cx: &mut Context<'_, Self>) {
        Self::tick_slice(std::slice::from_mut(self), army, cx);
    }

    fn tick_slice(ids: &mut [Self], army: &mut InHecs, cx: &mut Context<'_, Self>) {
        let mut soldiers = army.world.view_mut::<&mut Soldier>();
        army.hits.extend(ids.iter().filter_map(|id| soldiers.get_mut(id.0)?.fight(&army.grid, cx.dt())));
    }
}

struct IdsInSet {
    ticks: Ticks<InHecs>,
    army: InHecs,
}

impl IdsInSet {
    fn new(workers: usize) -> Self {
        let (mut ticks, mut army) = (Ticks::new(Jobs::new(workers)), InHecs::new());
        let ids = ticks.add_local_set("ids", Settings::batched()).expect("valid settings");
        army.world.query_mut::<Entity>().into_iter().for_each(|entity| _ = ticks[ids].insert(Id(entity)));
        Self { ticks, army }
    }
}

impl Contender for IdsInSet {
    fn frame(&mut self) -> Duration {
        timed(|| {
            self.army.rebuild_grid();
            self.ticks.begin_frame(FRAME);
            self.ticks.run(&mut self.army);
            self.army.deliver_hits();
        })
    }

    fn checksum(&mut self) -> u64 {
        self.army.checksum()
    }
}
