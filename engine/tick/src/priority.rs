//! How much each object matters.

use std::fmt;
use std::sync::Arc;

/// Weights are clamped to this range, and NaN counts as its low end.
pub(crate) const WEIGHTS: (f32, f32) = (1e-6, 1e6);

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
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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

    /// Fills in each object's squared distance to the nearest viewer, or `alone` if there is none. A minimum of the bits
    /// vectorises, and discards NaN.
    #[inline(always)]
    pub fn measure(&self, viewers: &[Viewer], alone: f32, squared: &mut [f32]) {
        squared.fill(if viewers.is_empty() { alone } else { f32::INFINITY });
        for viewer in viewers {
            for (nearest, [x, y, z]) in squared.iter_mut().zip(self.offsets(viewer.position)) {
                *nearest = f32::from_bits(nearest.to_bits().min((x * x + y * y + z * z).to_bits()));
            }
        }
    }
}

/// Takes each object's squared distance, and whether it is seen as 1 or 0; replaces the latter with its weight.
type WeighBlock = dyn Fn(&Block<'_>, &[f32], &mut [f32]) + Send + Sync;

/// A function cannot be saved, so a loaded one is `None` until the set's own takes its place.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Custom {
    #[cfg_attr(feature = "serde", serde(skip))]
    weigh: Option<Arc<WeighBlock>>,
    uses_visibility: bool,
}

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        self.weigh.as_ref().zip(other.weigh.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b))
    }
}

#[derive(Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Rule {
    RoundRobin,
    Distance { falloff: f32 },
    Visibility { falloff: f32, hidden: f32 },
    Custom(Custom),
}

/// Decides who ticks when the budget does not cover everyone.
///
/// A priority gives each object a weight, and objects are ranked by weight × wait² / cost. That buys the least weighted
/// mean staleness: four times the weight ticks twice as often, and four times the cost half as often. Cost never slows an
/// object within the falloff distance, or one whose custom weight is a half or more, and slows no other more than
/// fourfold.
///
/// Weights are clamped to between 10⁻⁶ and 10⁶, with NaN lowest. Nothing starves: an object that has waited 64 times as
/// long as taking turns would need goes first. In a set of thousands, an object may tick up to a quarter late, together
/// with its neighbours in memory.
#[derive(Clone)]
pub struct Priority {
    pub(crate) rule: Rule,
    pub(crate) always_within: Option<f32>,
}

impl Priority {
    fn new(rule: Rule) -> Self {
        Self { rule, always_within: None }
    }

    /// Objects take turns in memory order. Nothing is scored.
    pub fn round_robin() -> Self {
        Self::new(Rule::RoundRobin)
    }

    /// Weight is importance / (1 + (d / `falloff`)²), where d is the distance to the nearest viewer. With no viewer it
    /// is zero, but infinite in a set with tiers.
    pub fn distance(falloff: f32) -> Self {
        Self::new(Rule::Distance { falloff })
    }

    /// As [`distance`](Self::distance), times `hidden` for objects that are in no viewer's cone.
    pub fn visibility(falloff: f32, hidden: f32) -> Self {
        Self::new(Rule::Visibility { falloff, hidden })
    }

    /// Weight is your function of an object's input and its distance to the nearest viewer. It may run on a worker.
    ///
    /// In a set of 512 or more it is called for an object when that changes or may be due, and at least every 64
    /// frames. If it reads anything else, and all must follow at once, [configure](crate::Ticks::configure) a new one.
    pub fn custom(weight: impl Fn(PriorityInput, f32) -> f32 + Send + Sync + 'static) -> Self {
        Self::with_function(false, move |input, distance, _| weight(input, distance))
    }

    /// As [`custom`](Self::custom), and the function also learns whether the object is in some viewer's
    /// [cone](Viewer::facing). Being seen must not lower the weight.
    ///
    /// ```
    /// # use hemiola_tick::Priority;
    /// let priority = Priority::custom_with_visibility(|input, distance, seen| {
    ///     input.importance / (1.0 + distance) * if seen || distance < 5.0 { 1.0 } else { 0.1 }
    /// });
    /// ```
    pub fn custom_with_visibility(weight: impl Fn(PriorityInput, f32, bool) -> f32 + Send + Sync + 'static) -> Self {
        Self::with_function(true, weight)
    }

    fn with_function(
        uses_visibility: bool,
        weight: impl Fn(PriorityInput, f32, bool) -> f32 + Send + Sync + 'static,
    ) -> Self {
        let weigh: Arc<WeighBlock> = Arc::new(move |block, distances_squared, weights| {
            let inputs = block.offsets([0.0; 3]).zip(block.importance);
            for ((out, (position, &importance)), squared) in weights.iter_mut().zip(inputs).zip(distances_squared) {
                *out = weight(PriorityInput { position, importance }, squared.sqrt(), *out > 0.0);
            }
        });
        Self::new(Rule::Custom(Custom { weigh: Some(weigh), uses_visibility }))
    }

    /// Objects this near a viewer tick whenever the set runs, whatever the budget. A frame whose ranked list is late
    /// ticks those of the list before, so leave a margin for a frame's movement.
    #[must_use]
    pub fn always_within(self, radius: f32) -> Self {
        Self { always_within: Some(radius), ..self }
    }

    /// How far from a viewer positions matter most: the greater of the falloff and the radius of
    /// [`always_within`](Self::always_within), or zero with neither. `None` for round-robin, where none matters.
    pub fn reach(&self) -> Option<f32> {
        (!self.is_round_robin()).then(|| self.falloff().max(self.always_within.unwrap_or(0.0)))
    }

    pub(crate) fn is_round_robin(&self) -> bool {
        matches!(self.rule, Rule::RoundRobin)
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.rule == other.rule && self.always_within == other.always_within
    }

    /// Completes a loaded priority. Returns `false` if it was a custom one and `own` is not.
    #[cfg(feature = "serde")]
    pub(crate) fn take_function_from(&mut self, own: &Self) -> bool {
        if self.is_custom() && own.is_custom() {
            self.rule = own.rule.clone();
        }
        !self.is_custom() || own.is_custom()
    }

    pub(crate) fn is_custom(&self) -> bool {
        matches!(self.rule, Rule::Custom(_))
    }

    /// The distance over which a weight near a viewer changes; zero if only the game knows it.
    pub(crate) fn falloff(&self) -> f32 {
        match self.rule {
            Rule::Distance { falloff } | Rule::Visibility { falloff, .. } => falloff,
            Rule::RoundRobin | Rule::Custom(_) => 0.0,
        }
    }

    pub(crate) fn uses_visibility(&self) -> bool {
        matches!(self.rule, Rule::Visibility { .. } | Rule::Custom(Custom { uses_visibility: true, .. }))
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

    /// Fills in each object's weight, from its squared distance to the nearest viewer. With no `cones`, all count as seen.
    #[inline(always)]
    pub(crate) fn weigh(&self, block: &Block<'_>, cones: Option<&[Viewer]>, squared: &[f32], weights: &mut [f32]) {
        let hidden = if let Rule::Visibility { hidden, .. } = self.rule { hidden } else { 0.0 };
        match cones.filter(|_| self.uses_visibility()) {
            Some(viewers) => {
                weights.fill(hidden);
                viewers.iter().for_each(|viewer| mark_seen(block, viewer, weights));
            }
            None => weights.fill(1.0),
        }
        match &self.rule {
            Rule::RoundRobin => {}
            Rule::Distance { falloff } | Rule::Visibility { falloff, .. } => {
                let scale = 1.0 / (falloff * falloff);
                for ((weight, importance), distance) in weights.iter_mut().zip(block.importance).zip(squared) {
                    *weight = *weight * importance / (1.0 + distance * scale);
                }
            }
            Rule::Custom(custom) => custom.weigh.iter().for_each(|weigh| weigh(block, squared, weights)),
        }
        for weight in weights {
            *weight = at_most(at_least(*weight, WEIGHTS.0), WEIGHTS.1);
        }
    }

    /// One object's weight, and its squared distance to the nearest viewer, which is `alone` if there is none.
    pub(crate) fn weight_of(&self, input: PriorityInput, viewers: &[Viewer], alone: f32) -> (f32, f32) {
        let block =
            Block { position: input.position.each_ref().map(std::slice::from_ref), importance: &[input.importance] };
        let (mut squared, mut weight) = ([0.0], [0.0]);
        block.measure(viewers, alone, &mut squared);
        self.weigh(&block, Some(viewers), &squared, &mut weight);
        (weight[0], squared[0])
    }
}

#[inline(always)]
pub(crate) fn squared_distance([a, b, c]: [f32; 3], [x, y, z]: [f32; 3]) -> f32 {
    (a - x) * (a - x) + (b - y) * (b - y) + (c - z) * (c - z)
}

pub(crate) fn shift(position: [f32; 3], offset: [f32; 3]) -> [f32; 3] {
    [0, 1, 2].map(|axis| position[axis] + offset[axis])
}

/// Unlike `f32::max`, this is one vector instruction. A NaN gives the bound.
#[inline(always)]
pub(crate) fn at_least(value: f32, bound: f32) -> f32 {
    if value > bound { value } else { bound }
}

#[inline(always)]
pub(crate) fn at_most(value: f32, bound: f32) -> f32 {
    if value < bound { value } else { bound }
}

/// With `if`, the optimiser makes a branch or a masked store, and the loop is several times slower.
#[inline(always)]
pub(crate) fn select(condition: bool, yes: u32, no: u32) -> u32 {
    let mask = u32::from(condition).wrapping_neg();
    yes & mask | no & !mask
}

#[inline(always)]
pub(crate) fn choose(condition: bool, yes: f32, no: f32) -> f32 {
    f32::from_bits(select(condition, yes.to_bits(), no.to_bits()))
}

/// Sets `seen` to 1 for the objects in the viewer's cone.
#[inline(always)]
fn mark_seen(block: &Block<'_>, viewer: &Viewer, seen: &mut [f32]) {
    let (forward, edge) = (viewer.forward, viewer.cos_half_angle * viewer.cos_half_angle.abs());
    for (seen, [x, y, z]) in seen.iter_mut().zip(block.offsets(viewer.position)) {
        // Signed squares on both sides save a square root.
        let along = x * forward[0] + y * forward[1] + z * forward[2];
        let inside = along * along.abs() >= edge * (x * x + y * y + z * z);
        *seen = choose(inside, 1.0, *seen);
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
