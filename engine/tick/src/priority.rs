//! How much each object matters.

use std::fmt;
use std::sync::Arc;

/// Weights are clamped to this range, and NaN counts as its low end.
const WEIGHTS: (f32, f32) = (1e-6, 1e6);

/// What an object is ranked by.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PriorityInput {
    /// In the viewers' space. An object that never gave one is infinitely far away.
    pub position: [f32; 3],
    /// Multiplies the ready-made weights. It is kept to eight significant bits.
    pub importance: f32,
}

impl PriorityInput {
    pub(crate) const UNPLACED: Self = Self { position: [f32::INFINITY; 3], importance: 1.0 };

    /// An object of importance 1 at this position.
    #[inline]
    pub fn at(position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), importance: 1.0 }
    }

    /// The same place, with another importance.
    #[inline]
    #[must_use]
    pub fn with_importance(self, importance: f32) -> Self {
        Self { importance, ..self }
    }
}

/// A player or camera, near which objects matter most.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewer {
    /// Where it is.
    pub position: [f32; 3],
    /// The unit axis of the cone that it sees.
    pub forward: [f32; 3],
    /// The cosine of the angle from that axis to the cone's edge.
    pub cos_half_angle: f32,
}

impl Viewer {
    /// A viewer that sees all around it.
    pub fn at(position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), forward: [0.0; 3], cos_half_angle: -1.0 }
    }

    /// The same viewer, seeing only a cone that is `field_of_view` radians across.
    #[must_use]
    pub fn facing(self, forward: impl Into<[f32; 3]>, field_of_view: f32) -> Self {
        let forward = forward.into();
        let length = forward.iter().map(|v| v * v).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        Self { forward: forward.map(|v| v / length), cos_half_angle: (field_of_view / 2.0).cos(), ..self }
    }
}

/// Equally long columns of objects to weigh.
pub(crate) struct Block<'a> {
    pub position: [&'a [f32]; 3],
    pub importance: &'a [f32],
}

impl Block<'_> {
    #[inline(always)]
    fn offsets(&self, from: [f32; 3]) -> impl Iterator<Item = [f32; 3]> {
        let [x, y, z] = self.position;
        x.iter().zip(y).zip(z).map(move |((x, y), z)| [x - from[0], y - from[1], z - from[2]])
    }
}

type WeighBlock = dyn Fn(&Block<'_>, &[f32], &mut [f32]) + Send + Sync;

#[derive(Clone)]
enum Rule {
    RoundRobin,
    Distance { falloff: f32 },
    Visibility { falloff: f32, hidden: f32 },
    Custom(Arc<WeighBlock>),
}

/// Decides who ticks when the budget does not cover everyone.
///
/// A priority gives each object a weight, and objects are ranked by weight × wait². That minimises the weighted mean
/// staleness: four times the weight ticks twice as often. Weights are clamped to between 10⁻⁶ and 10⁶, with NaN
/// lowest. Nothing starves: an object that has waited 64 times as long as taking turns would need goes first. In a set
/// of 16,384 or more, an object may tick up to a fifth early, together with its neighbours in memory.
#[derive(Clone)]
pub struct Priority {
    rule: Rule,
    always_within: Option<f32>,
}

impl Priority {
    fn new(rule: Rule) -> Self {
        Self { rule, always_within: None }
    }

    /// Objects take turns in memory order. Nothing is scored.
    pub fn round_robin() -> Self {
        Self::new(Rule::RoundRobin)
    }

    /// Weight is importance / (1 + (d / `falloff`)²), where d is the distance to the nearest viewer, or zero if there
    /// are none.
    pub fn distance(falloff: f32) -> Self {
        Self::new(Rule::Distance { falloff })
    }

    /// As [`distance`](Self::distance), times `hidden` for objects that are in no viewer's cone.
    pub fn visibility(falloff: f32, hidden: f32) -> Self {
        Self::new(Rule::Visibility { falloff, hidden })
    }

    /// Weight is your function of an object's input and its distance to the nearest viewer. It may run on a worker.
    pub fn custom(weight: impl Fn(PriorityInput, f32) -> f32 + Send + Sync + 'static) -> Self {
        Self::new(Rule::Custom(Arc::new(move |block, distances_squared, weights| {
            let inputs = block.offsets([0.0; 3]).zip(block.importance);
            for ((out, (position, &importance)), squared) in weights.iter_mut().zip(inputs).zip(distances_squared) {
                *out = weight(PriorityInput { position, importance }, squared.sqrt());
            }
        })))
    }

    /// Objects this near a viewer tick whenever the set runs, whatever the budget. A frame whose ranked list is late
    /// ticks those of the list before, so leave a margin for a frame's movement.
    #[must_use]
    pub fn always_within(self, radius: f32) -> Self {
        Self { always_within: Some(radius), ..self }
    }

    pub(crate) fn is_round_robin(&self) -> bool {
        matches!(self.rule, Rule::RoundRobin)
    }

    /// The squared distance within which objects must tick; negative if there is none.
    pub(crate) fn near_squared(&self, viewers: &[Viewer]) -> f32 {
        self.always_within.filter(|_| !viewers.is_empty()).map_or(-1.0, |radius| radius * radius)
    }

    pub(crate) fn problem(&self) -> Option<&'static str> {
        let positive = |value: f32| value > 0.0 && value.is_finite();
        match (&self.rule, self.always_within) {
            (Rule::Distance { falloff } | Rule::Visibility { falloff, .. }, _) if !positive(*falloff) => {
                Some("the priority's falloff must be a finite distance above zero")
            }
            (Rule::Visibility { hidden, .. }, _) if !(0.0..=1.0).contains(hidden) => {
                Some("the weight of hidden objects must be from 0 to 1")
            }
            (Rule::RoundRobin, Some(_)) => Some("always_within needs a priority other than round-robin"),
            (_, Some(radius)) if !positive(radius) => Some("always_within needs a finite distance above zero"),
            _ => None,
        }
    }

    /// Fills in each object's squared distance to the nearest viewer, and its weight.
    ///
    /// Comparisons, of floats or of their bits, stand in for `min` and `max`: they compile to one vector instruction,
    /// and discard NaN.
    #[inline(always)]
    pub(crate) fn weigh(&self, block: &Block<'_>, viewers: &[Viewer], squared: &mut [f32], weights: &mut [f32]) {
        squared.fill(if viewers.is_empty() { 0.0 } else { f32::INFINITY });
        for viewer in viewers {
            for (nearest, [x, y, z]) in squared.iter_mut().zip(block.offsets(viewer.position)) {
                *nearest = f32::from_bits(nearest.to_bits().min((x * x + y * y + z * z).to_bits()));
            }
        }
        match &self.rule {
            Rule::RoundRobin => weights.fill(1.0),
            Rule::Distance { falloff } => {
                weights.copy_from_slice(block.importance);
                fall_off(*falloff, squared, weights);
            }
            Rule::Visibility { falloff, hidden } => {
                for (weight, importance) in weights.iter_mut().zip(block.importance) {
                    *weight = importance * hidden;
                }
                viewers.iter().for_each(|viewer| restore_seen(block, viewer, weights));
                fall_off(*falloff, squared, weights);
            }
            Rule::Custom(weigh) => weigh(block, squared, weights),
        }
        for weight in weights {
            let raised = if *weight > WEIGHTS.0 { *weight } else { WEIGHTS.0 };
            *weight = if raised < WEIGHTS.1 { raised } else { WEIGHTS.1 };
        }
    }

    pub(crate) fn weight_of(&self, input: PriorityInput, viewers: &[Viewer]) -> f32 {
        let block =
            Block { position: input.position.each_ref().map(std::slice::from_ref), importance: &[input.importance] };
        let mut weight = [0.0];
        self.weigh(&block, viewers, &mut [0.0], &mut weight);
        weight[0]
    }
}

/// With `if`, the optimiser makes a branch or a masked store, and the loop is several times slower.
#[inline(always)]
pub(crate) fn select(condition: bool, yes: u32, no: u32) -> u32 {
    let mask = u32::from(condition).wrapping_neg();
    yes & mask | no & !mask
}

#[inline(always)]
fn fall_off(falloff: f32, squared: &[f32], weights: &mut [f32]) {
    let scale = 1.0 / (falloff * falloff);
    for (weight, distance) in weights.iter_mut().zip(squared) {
        *weight /= 1.0 + distance * scale;
    }
}

#[inline(always)]
fn restore_seen(block: &Block<'_>, viewer: &Viewer, weights: &mut [f32]) {
    let (forward, edge) = (viewer.forward, viewer.cos_half_angle * viewer.cos_half_angle.abs());
    for ((weight, &importance), [x, y, z]) in
        weights.iter_mut().zip(block.importance).zip(block.offsets(viewer.position))
    {
        // Signed squares on both sides save a square root.
        let along = x * forward[0] + y * forward[1] + z * forward[2];
        let seen = along * along.abs() >= edge * (x * x + y * y + z * z);
        *weight = f32::from_bits(select(seen, importance.to_bits(), weight.to_bits()));
    }
}

impl fmt::Debug for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.rule {
            Rule::RoundRobin => write!(f, "round_robin()"),
            Rule::Distance { falloff } => write!(f, "distance({falloff})"),
            Rule::Visibility { falloff, hidden } => write!(f, "visibility({falloff}, {hidden})"),
            Rule::Custom(_) => write!(f, "custom(..)"),
        }?;
        self.always_within.map_or(Ok(()), |radius| write!(f, ".always_within({radius})"))
    }
}
