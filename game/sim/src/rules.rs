//! Every change to a garden: a [`Request`] goes in and an [`Event`] comes out. A game played alone and a server
//! both decide here.

use glam::{IVec3, Quat, Vec3, Vec3Swizzles};
use hemiola_foliage::{
    DebrisQueue, Garden, HostId, KindId, MAX_STRUCTURES, PlantId, Removed, Share, StructureId, Time, Volume,
};

use crate::creature::Valley;
use crate::field::Field;
use crate::structure::crowd;
use crate::{CreatureId, Event, Pack, Refusal, Request, Resource, StructureKind};

/// How many plants the `harvest` scene takes.
pub(crate) const GREAT_HARVEST: u32 = 5_000;
/// The radius of the patch that one stroke mows, in metres.
pub(crate) const SWATH: f32 = 1.6;

/// What plants and structures stand on.
#[derive(Clone, Copy)]
enum Bed<'a> {
    Creature(CreatureId),
    Ground(&'a Field),
}

impl Bed<'_> {
    fn creature(self) -> Option<CreatureId> {
        if let Self::Creature(id) = self { Some(id) } else { None }
    }
}

/// The rules, as they apply to one player.
pub(crate) struct Rules<'a> {
    pub valley: &'a Valley,
    pub player: Vec3,
    /// In metres.
    pub reach: f32,
    /// How far the player is from a creature.
    pub distance_to: &'a dyn Fn(CreatureId) -> f32,
}

/// What a request has taken so far.
pub(crate) struct Crop<'a> {
    plants: u32,
    gained: Pack,
    debris: Option<&'a mut DebrisQueue>,
}

impl<'a> Rules<'a> {
    /// Carries out a request. The plants that go pass through `removed`, which starts and ends empty, to `debris`.
    pub(crate) fn carry_out(
        &self,
        request: Request,
        gardens: &mut [Garden],
        pack: &mut Pack,
        now: Time,
        removed: &mut Vec<Removed>,
        debris: Option<&mut DebrisQueue>,
    ) -> Result<Event, Refusal> {
        let mut crop = Crop::new(debris);
        let mut gather = |gardens: &mut [Garden], host, removed: &mut Vec<Removed>| crop.gather(gardens, host, removed);
        let bed = match request {
            Request::Harvest { percent: 101.., .. } => return Err(Refusal::NotThere),
            Request::Harvest { creature, kind, percent } => {
                let bed = self.bed(Some(creature))?;
                self.check_reach(bed, Vec3::ZERO)?;
                gardens[creature.index()].harvest(kind, Share::Percent(percent), now, removed)?;
                gather(gardens, creature.into(), removed);
                bed
            }
            Request::Mow { at: [x, z] } => {
                let field = self.valley.field().ok_or(Refusal::NotThere)?;
                let (bed, site) = (Bed::Ground(field), self.base(Bed::Ground(field), [x, 0, z]));
                self.check_reach(bed, site)?;
                let swath = Volume::cylinder(site, SWATH, SWATH, Quat::IDENTITY);
                field.ground.fell_volume(gardens, swath, now, removed, gather)?;
                bed
            }
            Request::Fell { host, plant, uproot } => {
                let (bed, garden, plant) = (self.bed_of(host)?, &mut gardens[host as usize], PlantId(plant));
                let standing = garden.plant(plant).filter(|_| garden.size(plant, now) > 0);
                self.check_reach(bed, standing.ok_or(Refusal::NotThere)?.transform.translation)?;
                let fell = if uproot { Garden::uproot_plant } else { Garden::fell_plant };
                fell(garden, plant, now, removed)?;
                gather(gardens, HostId(host), removed);
                bed
            }
            Request::Build { creature, kind, base, turn } => {
                let (volume, tag) = (self.survey(gardens, *pack, creature, kind, base, turn)?, kind as u32);
                match self.bed(creature)? {
                    Bed::Creature(id) => {
                        gardens[id.index()].build(volume, tag, now, removed)?;
                        gather(gardens, id.into(), removed);
                    }
                    Bed::Ground(field) => _ = field.ground.build(gardens, volume, tag, now, removed, gather)?,
                }
                *pack = pack.without(kind.cost()).with(crop.gained);
                return Ok(Event::Built { creature, kind, gained: crop.gained });
            }
            Request::Remove { host, structure } => {
                let (bed, id) = (self.bed_of(host)?, StructureId(structure));
                let standing = gardens[host as usize].structures().find(|it| it.id == id).ok_or(Refusal::NotThere)?;
                self.check_reach(bed, standing.volume.center())?;
                match bed {
                    Bed::Creature(creature) => gardens[creature.index()].remove(id, now)?,
                    Bed::Ground(field) => field.ground.remove(gardens, HostId(host), id, now)?,
                };
                let kind = StructureKind::of(&standing);
                *pack = pack.with(kind.cost());
                return Ok(Event::Removed { creature: bed.creature(), kind });
            }
        };
        crop.hand_over(bed.creature(), pack)
    }

    /// Checks that a structure could go up, and returns the volume that it would clear.
    pub(crate) fn survey(
        &self,
        gardens: &[Garden],
        pack: Pack,
        creature: Option<CreatureId>,
        kind: StructureKind,
        base: [i32; 3],
        turn: u8,
    ) -> Result<Volume, Refusal> {
        let bed = self.bed(creature)?;
        let base = self.base(bed, base);
        self.check_reach(bed, base)?;
        let (is_level, scale) = match bed {
            Bed::Creature(id) => {
                let breed = self.valley.breed(id);
                let footing = breed.host.nearest(base);
                (footing.point.distance(base) * breed.scale <= 0.25 && footing.normal.y >= 0.85, breed.scale)
            }
            Bed::Ground(_) => (self.valley.terrain.normal(base.x, base.z).y >= 0.95, 1.0),
        };
        let (volume, shortfall) = (kind.volume(base, turn, scale), pack.shortfall(kind.cost()));
        let any_near = |margin: f32, test: &dyn Fn(&Garden) -> bool| match bed {
            Bed::Creature(id) => test(&gardens[id.index()]),
            Bed::Ground(field) => field
                .ground
                .tiles_in(base.xz() - margin, base.xz() + margin)
                .any(|tile| test(&gardens[tile.0 as usize])),
        };
        if !is_level {
            Err(Refusal::NoFooting)
        } else if any_near(4.0, &|garden| garden.structures().any(|other| crowd(other.volume, volume))) {
            Err(Refusal::Crowded)
        } else if any_near(0.0, &|garden| garden.structures().count() >= MAX_STRUCTURES) {
            Err(Refusal::Overloaded)
        } else if !shortfall.is_empty() {
            Err(Refusal::Short(shortfall))
        } else {
            Ok(volume)
        }
    }

    /// A creature, or else the ground of the player's map.
    fn bed(&self, creature: Option<CreatureId>) -> Result<Bed<'a>, Refusal> {
        let bed = match creature {
            Some(id) => (id.index() < self.valley.ids().len()).then_some(Bed::Creature(id)),
            None => self.valley.field().map(Bed::Ground),
        };
        bed.ok_or(Refusal::NotThere)
    }

    fn bed_of(&self, host: u32) -> Result<Bed<'a>, Refusal> {
        let is_tile = self.valley.field().is_some_and(|field| field.tiles.contains(&(host as usize)));
        self.bed((!is_tile).then_some(CreatureId(host)))
    }

    /// A requested place, in the bed's rest space.
    fn base(&self, bed: Bed<'_>, place: [i32; 3]) -> Vec3 {
        let at = IVec3::from(place).as_vec3() / 1000.0;
        if bed.creature().is_some() { at } else { at.with_y(self.valley.terrain.height(at.x, at.z)) }
    }

    /// All of a creature is in reach if any of it is. On the ground, the `site` must be.
    fn check_reach(&self, bed: Bed<'_>, site: Vec3) -> Result<(), Refusal> {
        let distance = bed.creature().map_or(site.distance(self.player), self.distance_to);
        if distance <= self.reach { Ok(()) } else { Err(Refusal::OutOfReach) }
    }
}

impl<'a> Crop<'a> {
    pub(crate) fn new(debris: Option<&'a mut DebrisQueue>) -> Self {
        Self { plants: 0, gained: Pack::default(), debris }
    }

    /// Counts the plants that a host has lost, and empties the list.
    pub(crate) fn gather(&mut self, gardens: &mut [Garden], host: HostId, removed: &mut Vec<Removed>) {
        self.plants += removed.len() as u32;
        self.gained = self.gained.with(yield_of(&gardens[host.0 as usize], removed));
        if let Some(debris) = &mut self.debris {
            debris.push(gardens, host, removed);
        }
        removed.clear();
    }

    /// Puts it into the pack.
    pub(crate) fn hand_over(self, creature: Option<CreatureId>, pack: &mut Pack) -> Result<Event, Refusal> {
        let Self { plants, gained, .. } = self;
        *pack = pack.with(gained);
        if plants == 0 { Err(Refusal::NothingToTake) } else { Ok(Event::Harvested { creature, plants, gained }) }
    }
}

/// Strips a garden, kind by kind, until [`GREAT_HARVEST`] plants are in `removed`.
pub(crate) fn great_harvest(garden: &mut Garden, now: Time, removed: &mut Vec<Removed>) {
    for kind in (0..=u8::MAX).map(KindId).take(garden.preset().kinds().len()) {
        let wanted = GREAT_HARVEST.saturating_sub(removed.len() as u32);
        garden.harvest(kind, Share::Count(wanted), now, removed).expect("the kind is the preset's own");
    }
}

fn yield_of(garden: &Garden, removed: &[Removed]) -> Pack {
    let mut gained = Pack::default();
    for run in removed.chunk_by(|a, b| a.kind == b.kind) {
        let grown = run.iter().filter(|plant| plant.size == hemiola_foliage::FULL_SIZE).count();
        gained[Resource::of(garden.preset(), run[0].kind)] += grown as u32;
    }
    gained
}
