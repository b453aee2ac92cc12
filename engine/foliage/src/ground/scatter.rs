//! Spreads plants evenly over a tile.
//!
//! Ground files and saves rely on where each root lands, so that must never change. It must also be the same on every
//! platform, so nothing that decides a root uses `sin` or `cos`.

use glam::{Quat, Vec2, vec2, vec3};

use crate::digest::{Digest, mix};
use crate::{ContentError, MAX_PLANTS, Mesh, Preset, Transform};

/// How far the plants of a clump stand from its middle, in metres.
const CLUMP_RADIUS: f32 = 0.36;
/// Steps by the plastic number's powers cover a square evenly.
const STEP: Vec2 = vec2(0.754_877_7, 0.569_840_3);
/// After this many steps a float is too coarse to take more, so they start afresh.
const STEPS: u32 = 2048;
/// A kind that is harvested whole sprouts again within this time.
const SPROUT_SECONDS: f32 = 60.0;

/// One kind of plant, to be spread evenly by [`Preset::scattered`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scatter {
    /// The name of its [`Kind`](crate::Kind).
    pub kind: String,
    /// Each plant takes one at random.
    pub meshes: Vec<Mesh>,
    /// How many plants there are, before a [`Cover`](crate::Cover) thins them.
    pub per_square_metre: f32,
    /// The least and the greatest. The default is 1 for both.
    pub scale: [f32; 2],
    /// They stand in clumps of this many, 72 cm across, as tufts of grass do. The default is 1.
    pub clump: u32,
    /// How much each is stretched and tilted at random, from 0, the default, to 1. At 1, heights vary by 12%, and
    /// clumps are ragged and tallest in the middle.
    pub unevenness: f32,
    /// How long one takes to grow back. The default is 60.
    pub grow_seconds: f32,
}

impl Scatter {
    /// Upright plants of their meshes' own size.
    pub fn new(kind: impl Into<String>, meshes: impl IntoIterator<Item = Mesh>, per_square_metre: f32) -> Self {
        let (kind, meshes) = (kind.into(), meshes.into_iter().collect());
        Self { kind, meshes, per_square_metre, scale: [1.0; 2], clump: 1, unevenness: 0.0, grow_seconds: 60.0 }
    }

    fn clumps(&self, side: f32) -> Result<u32, ContentError> {
        let clumps = (self.per_square_metre * side * side / self.clump as f32).round();
        let problem = if self.meshes.is_empty() {
            "it has no mesh".into()
        } else if !(self.scale[0] > 0.0 && self.scale[0] <= self.scale[1]) {
            format!("its scale is {:?}; give the least and then the greatest, both above 0", self.scale)
        } else if !(0.0..=1.0).contains(&self.unevenness) {
            format!("its unevenness is {}; it must be from 0 to 1", self.unevenness)
        } else if self.clump == 0 || clumps.is_nan() || clumps < 1.0 {
            let (number, clump) = (self.per_square_metre, self.clump);
            format!("{number} to the square metre make less than one clump of {clump} on a tile of {side} m")
        } else {
            return Ok(clumps as u32);
        };
        Err(ContentError::invalid(format!("kind \"{}\"", self.kind), problem))
    }
}

impl Preset {
    /// A preset for the [tiles](crate::GroundBuilder::tiles) of a ground, `side` metres square, with a kind for each
    /// scatter. Counts are rounded to whole clumps. Another `seed` gives another layout.
    pub fn scattered(name: impl Into<String>, side: f32, kinds: &[Scatter], seed: u64) -> Result<Self, ContentError> {
        let (mut builder, mut random, mut total) = (Self::builder(name), Random::new(seed), 0_usize);
        for scatter in kinds {
            let (clumps, Scatter { clump, scale, unevenness, .. }) = (scatter.clumps(side)?, scatter);
            total = total.saturating_add((clumps as usize).saturating_mul(*clump as usize));
            ContentError::check_count("plants", total, MAX_PLANTS)?;
            let kind = builder.kind(&scatter.kind, (clumps * clump) as f32 / SPROUT_SECONDS, scatter.grow_seconds);
            let species: Vec<_> = scatter.meshes.iter().map(|mesh| builder.species(mesh.clone())).collect();
            let (mut start, room) = (Vec2::ZERO, side / (clumps as f32).sqrt());
            for step in (0..clumps).map(|index| index % STEPS) {
                if step == 0 {
                    start = vec2(random.unit(), random.unit());
                }
                // The jitter hides the lattice that the steps make.
                let centre = (start + STEP * step as f32) * side + random.in_disc() * 0.35 * room;
                let size = random.between(scale[0], scale[1]);
                let mesh = species[(random.bits() % species.len() as u64) as usize];
                for _ in 0..*clump {
                    let (outwards, most_tilt) = if *clump > 1 { (random.in_disc(), 0.24) } else { (Vec2::ZERO, 0.04) };
                    let at = (centre + outwards * CLUMP_RADIUS).rem_euclid(Vec2::splat(side));
                    let stretch = (1.0 - 0.35 * outwards.length_squared()) * random.between(0.88, 1.12);
                    let transform = Transform {
                        translation: vec3(at.x, 0.0, at.y),
                        rotation: Quat::from_rotation_x(random.between(-most_tilt, most_tilt) * unevenness),
                        scale: vec3(1.0, 1.0 + (stretch - 1.0) * unevenness, 1.0) * size,
                    };
                    builder.plant(mesh, kind, transform);
                }
            }
        }
        builder.build()
    }
}

/// SplitMix64.
struct Random(u64);

impl Random {
    fn new(seed: u64) -> Self {
        let mut digest = Digest(mix(seed));
        digest.word(5);
        Self(digest.0)
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    fn unit(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.unit()
    }

    fn in_disc(&mut self) -> Vec2 {
        loop {
            let point = vec2(self.between(-1.0, 1.0), self.between(-1.0, 1.0));
            if point.length_squared() <= 1.0 {
                return point;
            }
        }
    }
}
