//! A column of a sheet, or a key of a JSON row.

use std::cell::OnceCell;
use std::ops::Range;

use super::field::{Field, Group, Slot, simplify};
use super::unused::{Aspect, aspect_of};
use crate::error::quoted;
use crate::names::matches;
use crate::{ColumnRule, metres_in};

/// What may stand in brackets after a name, and says only what is assumed anyway.
const REMARKS: [&str; 10] =
    ["xyz", "xyzw", "world", "local", "relative", "vector", "quaternion", "quat", "euler", "factor"];

/// The slots that a unit applies to, and what their numbers are multiplied by.
pub(super) type Unit = (Range<usize>, f64);

pub(super) struct Column {
    pub name: String,
    /// Its name, or what a rule reads it as.
    pub meaning: String,
    pub field: Option<Field>,
    /// `Some(None)` if it states a unit that does not fit what it holds.
    pub unit: Option<Option<Unit>>,
    /// Whether a rule leaves it out.
    pub is_dismissed: bool,
    aspect: OnceCell<Option<Aspect>>,
}

impl Column {
    pub fn new(name: &str, rules: &[ColumnRule], units_per_metre: f64) -> Self {
        let name = name.trim().trim_matches('"');
        let rule = rules.iter().rfind(|rule| matches(&rule.columns, name));
        let is_dismissed = rule.is_some_and(|rule| rule.meaning.is_none());
        let meaning = rule.and_then(|rule| rule.meaning.as_deref()).unwrap_or(name);
        let (field, unit) = if is_dismissed { (None, None) } else { interpret(meaning, units_per_metre) };
        Self { name: name.to_owned(), meaning: meaning.to_owned(), field, unit, is_dismissed, aspect: OnceCell::new() }
    }

    /// What it seems to be about, if it is unknown.
    pub fn aspect(&self) -> Option<Aspect> {
        *self.aspect.get_or_init(|| aspect_of(&self.meaning).filter(|_| self.is_unknown()))
    }

    pub fn is_unknown(&self) -> bool {
        self.field.is_none() && !self.is_dismissed
    }

    /// For the end of a message.
    pub fn to_dismiss(&self) -> String {
        format!("leave it out with --column {}", quoted(&format!("{}=none", self.name)))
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

fn interpret(name: &str, units_per_metre: f64) -> (Option<Field>, Option<Option<Unit>>) {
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
            remark if REMARKS.contains(&&remark.replace([',', ' '], "")[..]) => return None,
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
    (field, unit)
}
