//! A column of a sheet, or a key of a JSON row.

use std::ops::Range;

use super::field::{Field, Group, Slot, simplify};
use crate::metres_in;

/// The slots that a unit applies to, and what their numbers are multiplied by.
pub(super) type Unit = (Range<usize>, f64);

pub(super) struct Column {
    pub name: String,
    pub field: Option<Field>,
    /// `Some(None)` if it states a unit that does not fit what it holds.
    pub unit: Option<Option<Unit>>,
}

impl Column {
    pub fn new(name: &str, units_per_metre: f64) -> Self {
        let name = name.trim().trim_matches('"');
        let whole = Field::named(&simplify(name));
        // The brackets of `P[0]` and `Scale (X)` hold no unit. Those of `Scale (%)` do, though it simplifies to nothing.
        let split = name.strip_suffix([')', ']']).and_then(|name| name.rsplit_once(['(', '[']));
        let split = split.filter(|(_, unit)| whole.is_none() || simplify(unit).is_empty());
        let split = split.or_else(|| name.contains('%').then_some((name, "%")));
        let field = split.map_or(whole, |(bare, _)| Field::named(&simplify(bare)));
        let unit = split.zip(field).and_then(|((_, unit), field)| {
            let (angles, scales) = (Slot::ROTATION..Slot::SCALE, Slot::SCALE..Slot::COUNT);
            let known = match &unit.trim().to_lowercase()[..] {
                "%" | "percent" => Some((scales, 0.01)),
                "°" | "deg" | "degrees" => Some((angles, 1.0)),
                "rad" | "radians" => Some((angles, 180.0 / std::f64::consts::PI)),
                unit => metres_in(&simplify(unit)).map(|metres| (0..Slot::QUATERNION, metres * units_per_metre)),
            };
            let slot = match field {
                Field::Number(slot) => slot.0,
                Field::Group(Group::Position | Group::Transform) => Slot::POSITION,
                Field::Group(Group::Rotation | Group::Quaternion) => Slot::ROTATION,
                Field::Group(Group::Scale) => Slot::SCALE,
                Field::Text(..) | Field::Label => return None,
            };
            Some(known.filter(|(slots, _)| slots.contains(&slot)))
        });
        Self { name: name.to_owned(), field, unit }
    }

    /// Which of the position's axes it gives, as bits.
    pub fn axes(&self) -> u8 {
        match self.field {
            Some(Field::Number(Slot(axis @ 0..3))) => 1 << axis,
            Some(Field::Group(Group::Position | Group::Transform)) => 0b111,
            _ => 0,
        }
    }
}
