//! What a player carries.

use std::fmt;
use std::ops::{Index, IndexMut};

use hemiola_foliage::{KindId, Preset};
use serde::{Deserialize, Serialize};

/// Something to build with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    /// From trees.
    Wood,
    /// From grasses and ferns.
    Fibre,
    /// From fruit, flowers and toadstools.
    Food,
}

impl Resource {
    /// Every resource.
    pub const ALL: [Self; 3] = [Self::Wood, Self::Fibre, Self::Food];

    /// The name, which is also that of the kind that yields it.
    pub fn name(self) -> &'static str {
        ["wood", "fibre", "food"][self as usize]
    }

    /// What a preset's kind yields, going by its name. Kinds whose names say nothing count as the resources in turn.
    pub fn of(preset: &Preset, kind: KindId) -> Self {
        let name = preset.kinds().get(usize::from(kind.0)).map_or("", |kind| &kind.name);
        Self::named(name).unwrap_or(Self::ALL[usize::from(kind.0) % Self::ALL.len()])
    }

    fn named(name: &str) -> Option<Self> {
        // Food is first, for the sake of fruit trees.
        const CLUES: [(Resource, &[&str]); 3] = [
            (Resource::Food, &["food", "berr", "fruit", "crop"]),
            (Resource::Fibre, &["fibre", "fiber", "grass", "fern", "thatch"]),
            (Resource::Wood, &["wood", "timber", "tree", "log"]),
        ];
        let holds =
            |clue: &&str| name.as_bytes().windows(clue.len()).any(|part| part.eq_ignore_ascii_case(clue.as_bytes()));
        CLUES.into_iter().find(|(_, clues)| clues.iter().any(holds)).map(|(resource, _)| resource)
    }
}

/// An amount of each [`Resource`], in plants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pack(pub(crate) [u32; 3]);

impl Pack {
    /// What would have to be added to this to make up `cost`.
    pub fn shortfall(self, cost: Self) -> Self {
        cost.without(self)
    }

    /// Whether it holds nothing.
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub(crate) fn with(self, other: Self) -> Self {
        Self(Resource::ALL.map(|resource| self[resource].saturating_add(other[resource])))
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(Resource::ALL.map(|resource| self[resource].saturating_sub(other[resource])))
    }
}

impl Index<Resource> for Pack {
    type Output = u32;

    fn index(&self, resource: Resource) -> &u32 {
        &self.0[resource as usize]
    }
}

impl IndexMut<Resource> for Pack {
    fn index_mut(&mut self, resource: Resource) -> &mut u32 {
        &mut self.0[resource as usize]
    }
}

/// For example `24 wood, 300 fibre`, or `nothing`.
impl fmt::Display for Pack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("nothing");
        }
        let mut held = Resource::ALL.into_iter().filter(|&resource| self[resource] > 0).enumerate();
        held.try_for_each(|(i, resource)| {
            write!(f, "{}{} {}", if i > 0 { ", " } else { "" }, self[resource], resource.name())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Resource::{self, Fibre, Food, Wood};

    #[test]
    fn a_kind_yields_what_its_name_suggests() {
        assert_eq!(Resource::ALL.map(|resource| Resource::named(resource.name())), Resource::ALL.map(Some));
        let names = ["Fiber", "Blueberries", "FruitTree", "HARD_WOOD", "stone"];
        assert_eq!(names.map(Resource::named), [Some(Fibre), Some(Food), Some(Food), Some(Wood), None]);
    }
}
