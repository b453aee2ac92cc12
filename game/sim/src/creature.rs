//! The creatures: which garden each carries, and where it stands at a given time.

use std::sync::Arc;
use std::time::Duration;

use glam::{Affine3A, Mat4, Vec2, Vec3, Vec3Swizzles};
use hemiola_foliage::{Bounds, Garden, Host, HostId, KindId, Preset, Share, Time};
use hemiola_jobs::bumpalo::collections::CollectIn;
use hemiola_jobs::bumpalo::{self, Bump};
use hemiola_trace::MemoryTag;
use serde::{Deserialize, Serialize};

use crate::content::beast;
use crate::field::{Field, Fields};
use crate::route::Route;
use crate::terrain::Terrain;
use crate::trunks::Trunks;
use crate::{Config, GameError, content, gait};

/// The clock at which a world starts. It leaves room for the harvests that its gardens are growing back from.
pub(crate) const DAWN: Duration = Duration::from_secs(60);

/// A player this near to a creature, in metres, can climb it and work its garden.
pub(crate) const REACH: f32 = 9.0;

/// Beyond this many metres a whole stride is a few pixels long.
const FULL_GAIT: f32 = 500.0;

/// No body reaches this many metres from its middle.
const BODY_RADIUS: f32 = 35.0;

/// An index into [`Game::creatures`](crate::Game::creatures) and [`Game::gardens`](crate::Game::gardens).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CreatureId(pub u32);

impl CreatureId {
    /// The biggest creature. Players start beside it.
    pub const ELDER: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<CreatureId> for HostId {
    fn from(creature: CreatureId) -> Self {
        Self(creature.0)
    }
}

/// A creature as it stands in this frame.
#[derive(Clone, Debug)]
pub struct Creature {
    /// An index into [`Game::presets`](crate::Game::presets).
    pub preset: usize,
    /// From its host's space to the world. It has a scale only if the host is imported and of an odd size.
    pub transform: Mat4,
    joints: Vec<Mat4>,
    bounds: Bounds,
}

impl Creature {
    /// The joint matrices, from rest space to the host's space.
    pub fn joints(&self) -> &[Mat4] {
        &self.joints
    }

    fn middle(&self) -> Vec3 {
        self.transform.transform_point3(self.bounds.center())
    }

    /// Metres from a point in the world to the box around its body.
    pub(crate) fn distance(&self, point: Vec3) -> f32 {
        let local = self.transform.inverse().transform_point3(point);
        self.transform.transform_point3(local.clamp(self.bounds.min, self.bounds.max)).distance(point)
    }

    /// A point on the ground, `margin` metres to its left (`side` 1) or right (-1), and `along` its length from
    /// its tail (0) to its nose (1).
    pub(crate) fn beside(&self, terrain: &Terrain, side: f32, margin: f32, along: f32) -> Vec3 {
        let (centre, size) = (self.bounds.center(), self.bounds.size());
        let local = Vec3::new(centre.x + side * size.x / 2.0, self.bounds.min.y, self.bounds.min.z + along * size.z);
        let at = self.transform.transform_point3(local) + self.transform.x_axis.truncate().normalize() * side * margin;
        at.with_y(terrain.height(at.x, at.z))
    }
}

/// All that the creatures with one preset have in common.
pub(crate) struct Breed {
    pub host: Arc<Host>,
    /// The size of the built-in body, which walks by [`gait`]. Any other host plays its own clip.
    pub size: Option<f32>,
    /// Metres to a unit of rest space.
    pub scale: f32,
    pub trunks: Trunks,
    /// From the host's space to one with the origin on the ground under its middle.
    fit: Affine3A,
}

impl Breed {
    fn new(preset: &Arc<Preset>, size: Option<f32>) -> Self {
        let host = preset.host().expect("presets are given a host before they get here").clone();
        let bounds = host.bounds();
        let length = bounds.size().max_element();
        let scale = if size.is_some() || (8.0..=40.0).contains(&length) { 1.0 } else { 24.0 / length.max(1e-3) };
        let origin = if size.is_some() { Vec3::ZERO } else { bounds.center().with_y(bounds.min.y) };
        let fit = Affine3A::from_scale(Vec3::splat(scale)) * Affine3A::from_translation(-origin);
        Self { host, size, scale, trunks: Trunks::of(std::slice::from_ref(preset), scale), fit }
    }
}

/// The part of the world that follows from the scene and the seed, and that play never changes.
pub(crate) struct Valley {
    pub terrain: Arc<Terrain>,
    /// How often it has been exchanged.
    pub terrain_version: u32,
    /// How many metres from the origin its creatures and animals go.
    pub reach: f32,
    pub presets: Vec<Arc<Preset>>,
    pub fields: Fields,
    breeds: Vec<Breed>,
    routes: Vec<Route>,
}

impl Valley {
    pub(crate) fn new(config: &Config) -> Result<Self, GameError> {
        let presets = content::presets(config.scene)?;
        let _memory = MemoryTag::new("game/terrain").enter();
        let routes = Route::plan(config.seed, config.creatures());
        let reach = routes.iter().map(Route::extent).fold(config.scene.pasture(), f32::max);
        let size = |index| if index == 0 { content::ELDER_SIZE } else { 1.0 };
        let breeds = presets.iter().enumerate().map(|(index, preset)| Breed::new(preset, Some(size(index)))).collect();
        let (terrain, mut fields) = (Arc::new(Terrain::new(config.seed, reach)), Fields::new(routes.len())?);
        fields.sow(&terrain);
        Ok(Self { terrain, terrain_version: 0, reach, presets, fields, breeds, routes })
    }

    /// The plants of the present terrain.
    pub(crate) fn field(&self) -> Option<&Field> {
        self.fields.find(self.terrain.plan())
    }

    pub(crate) fn with_preset(config: &Config, preset: Option<Arc<Preset>>) -> Result<Self, GameError> {
        let mut valley = Self::new(config)?;
        preset.map_or(Ok(()), |preset| valley.replace_preset(preset))?;
        Ok(valley)
    }

    /// Gives every creature this preset. If it has no host, its plants go on the built-in body.
    pub(crate) fn replace_preset(&mut self, preset: Arc<Preset>) -> Result<(), GameError> {
        let _memory = MemoryTag::new("content/imported").enter();
        let (preset, size) = match preset.host() {
            Some(_) => (preset, None),
            None => (Arc::new(content::put_on_beast(&preset)?), Some(1.0)),
        };
        self.breeds = vec![Breed::new(&preset, size)];
        self.presets = vec![preset];
        Ok(())
    }

    pub(crate) fn ids(&self) -> impl ExactSizeIterator<Item = CreatureId> + use<> {
        (0..self.routes.len() as u32).map(CreatureId)
    }

    /// The first preset is the Elder's alone, unless there is no other.
    fn preset_of(&self, id: CreatureId) -> usize {
        if id == CreatureId::ELDER || self.presets.len() == 1 { 0 } else { 1 + id.index() % (self.presets.len() - 1) }
    }

    pub(crate) fn breed(&self, id: CreatureId) -> &Breed {
        &self.breeds[self.preset_of(id)]
    }

    /// A fully grown garden for each creature, and after those for each tile of each field.
    pub(crate) fn full_gardens(&self) -> Vec<Garden> {
        let _memory = MemoryTag::new("foliage/gardens").enter();
        let mut gardens = self.ids().map(|id| self.full_garden(id)).collect();
        self.fields.add_tiles(&mut gardens);
        gardens
    }

    pub(crate) fn full_garden(&self, id: CreatureId) -> Garden {
        Garden::new(self.presets[self.preset_of(id)].clone())
    }

    /// The gardens at [`DAWN`]. Every third one is growing back, so there is growth to see from the start.
    pub(crate) fn young_gardens(&self) -> Result<Vec<Garden>, GameError> {
        let mut gardens = self.full_gardens();
        let _memory = MemoryTag::new("foliage/gardens").enter();
        for (index, garden) in gardens.iter_mut().take(self.routes.len()).enumerate().skip(1).step_by(3) {
            let then = Time::from(DAWN - Duration::from_secs(10 + index as u64 % 7));
            garden.harvest(KindId(0), Share::Percent(60), then, &mut Vec::new())?;
        }
        Ok(gardens)
    }

    /// A creature as it stands at `clock`.
    pub(crate) fn creature(&self, id: CreatureId, clock: Duration) -> Creature {
        let host = &self.breed(id).host;
        let joints = vec![Mat4::IDENTITY; host.skeleton().joints().len()];
        let mut creature =
            Creature { preset: self.preset_of(id), transform: Mat4::IDENTITY, joints, bounds: host.bounds() };
        self.pose(id, clock, &mut creature);
        creature
    }

    /// Moves every creature to where it stands at `clock`. Those far from the player take turns, at 17 cm a move.
    pub(crate) fn pose_all(&self, clock: Duration, frame: u64, player: Vec3, creatures: &mut [Creature]) {
        for (id, creature) in self.ids().zip(creatures) {
            let near = creature.transform.w_axis.truncate().distance_squared(player) < FULL_GAIT * FULL_GAIT;
            if near || (frame + u64::from(id.0)).is_multiple_of(8) {
                self.pose(id, clock, creature);
            }
        }
    }

    /// Where a creature's feet are on the ground, each with its radius. Only the built-in body has any.
    pub(crate) fn feet(&self, id: CreatureId, creature: &Creature) -> impl Iterator<Item = (Vec2, f32)> {
        self.breed(id).size.into_iter().flat_map(move |size| {
            (0..4).map(move |leg| {
                let shin = creature.transform * creature.joints[beast::LEGS + 2 * leg + 1];
                (shin.transform_point3(beast::leg(leg)[2] * size).xz(), 1.7 * size)
            })
        })
    }

    /// The [`feet`](Self::feet) of the creatures that are near enough to `point` for them to be seen well.
    pub(crate) fn feet_near(&self, creatures: &[Creature], point: Vec3) -> impl Iterator<Item = (Vec2, f32)> {
        let near = self.ids().zip(creatures).filter(move |(_, creature)| creature.middle().distance(point) < 80.0);
        near.flat_map(|(id, creature)| self.feet(id, creature))
    }

    /// A frame on the left edge of the Elder's shell, if it has the built-in body and its own garden.
    pub(crate) fn spring(&self, elder: &Creature) -> Option<Mat4> {
        let size = self.breed(CreatureId::ELDER).size.filter(|&size| size == content::ELDER_SIZE)?;
        Some(elder.transform * elder.joints[beast::BODY] * Mat4::from_translation(beast::left_edge() * size))
    }

    fn pose(&self, id: CreatureId, clock: Duration, creature: &mut Creature) {
        let (breed, route) = (&self.breeds[creature.preset], &self.routes[id.index()]);
        let (place, forward) = route.at(clock);
        let frame = gait::footing(&self.terrain, place, forward, breed.size.unwrap_or(1.0));
        creature.transform = (frame * breed.fit).into();
        if let Some(size) = breed.size {
            gait::walk(&self.terrain, &frame, size, route.distance(clock), &mut creature.joints);
        } else if let Some(clip) = breed.host.clip("walk").or(breed.host.clips().first()) {
            // At about half speed, since it is now a giant.
            let seconds = 0.4 * route.distance(clock) % f64::from(clip.seconds.max(1e-3));
            breed.host.skeleton().pose(clip, seconds as f32, &mut creature.joints);
        }
    }
}

/// The creatures that may be in reach of somebody who is at `point` or a frame's run from it.
pub(crate) fn around<'a>(creatures: &[Creature], point: Vec3, arena: &'a Bump) -> &'a [CreatureId] {
    let all = (0..).map(CreatureId).zip(creatures);
    let close = all.filter(|(_, creature)| creature.middle().distance(point) <= BODY_RADIUS + 2.0 * REACH);
    close.map(|(id, _)| id).collect_in::<bumpalo::collections::Vec<'a, _>>(arena).into_bump_slice()
}

/// The creature nearest to `point` among those that `accept` lets through, with its distance.
pub(crate) fn nearest(
    creatures: &[Creature],
    point: Vec3,
    accept: impl Fn(CreatureId) -> bool,
) -> Option<(CreatureId, f32)> {
    let accepted = (0..).map(CreatureId).zip(creatures).filter(|(id, _)| accept(*id));
    accepted.map(|(id, creature)| (id, creature.distance(point))).min_by(|a, b| a.1.total_cmp(&b.1))
}
