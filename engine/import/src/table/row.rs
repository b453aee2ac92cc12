//! The values of one row, and the cells that hold several: `(Rotation=(Z=1,W=0),Translation=(Z=90))`, or the same in JSON.

use super::column::Unit;
use super::field::{Field, Group, Slot, Text, simplify};
use super::number::{self, Decimals};
use super::write::unguarded;
use crate::error::{Locate, Result, quoted};
use crate::names::name_in_cell;

const OPENING: [char; 3] = ['(', '[', '{'];
const CLOSING: [char; 3] = [')', ']', '}'];
const ASSIGNS: [char; 2] = ['=', ':'];
const BETWEEN: [char; 6] = [',', ';', ' ', '\t', '\r', '\n'];

#[derive(Debug, Default)]
pub(super) struct Row {
    pub numbers: [Option<f64>; Slot::COUNT],
    /// By [`Text`]. An empty one is not given.
    pub texts: [String; Text::COUNT],
    /// That of the cell being read.
    pub unit: Unit,
    pub decimals: Decimals,
    /// Whether angles that state no unit are in radians.
    pub radians: bool,
    /// Whether any cell so far was one of Unreal's structs.
    pub has_struct: bool,
}

impl Row {
    pub fn has(&self, first: usize, count: usize) -> bool {
        self.numbers[first..first + count].iter().any(Option::is_some)
    }

    fn set_number(&mut self, slot: usize, value: f64) -> Result<()> {
        let value = match slot {
            _ if self.unit.0.contains(&slot) => value * self.unit.1,
            Slot::ROTATION..Slot::SCALE if self.radians => value.to_degrees(),
            _ => value,
        };
        match self.numbers[slot].replace(value) {
            Some(other) if other != value => Err(format!("the row gives this value twice, as {other} and as {value}")),
            _ => Ok(()),
        }
    }

    /// Takes in a cell. An empty one leaves the default. The numbers of an `exact` one have no thousands marks.
    pub fn set(&mut self, field: Field, padded: &str, exact: bool) -> Result<()> {
        let cell = padded.trim();
        let slot = match field {
            _ if cell.is_empty() => return Ok(()),
            Field::Label => return Ok(()),
            Field::Text(which, _) => {
                let name = unguarded(padded).map_or_else(|| name_in_cell(cell, which == Text::Kind), Ok)?;
                name.clone_into(&mut self.texts[which as usize]);
                return Ok(());
            }
            Field::Number(slot) => slot.0,
            Field::Group(Group::Scale) if number::parse(cell, false).is_ok() => Slot::UNIFORM_SCALE,
            Field::Group(group) => return self.set_group(group, cell),
        };
        if slot < Slot::QUATERNION && !exact {
            self.decimals.observe_length(cell);
        }
        let number = if exact { number::parse(cell, cell.contains(',')) } else { self.decimals.read(cell) };
        self.set_number(slot, number?)
    }

    fn set_group(&mut self, group: Group, cell: &str) -> Result<()> {
        let cut_short = |text| format!("{} is cut short: its bracket is never closed", quoted(text));
        let inside = cell.strip_prefix(OPENING).map(|rest| rest.strip_suffix(CLOSING).ok_or_else(|| cut_short(cell)));
        let mut rest = inside.unwrap_or(Ok(cell))?.trim();
        if !rest.is_empty() && !rest.contains(ASSIGNS) {
            return self.set_list(group, rest.split(BETWEEN).filter(|part| !part.is_empty()).collect());
        }
        self.has_struct |= rest.contains('=');
        // In Unreal's `P=0 Y=90 R=0`, Y is the yaw.
        let initials = group == Group::Rotation && (rest.contains("P=") || rest.contains("R="));
        while !rest.is_empty() {
            // JSON may name a part by its index, but `2:1` is more likely a slip or a ratio.
            let pair = rest.split_once(ASSIGNS).filter(|(key, _)| key.trim().parse::<f64>().is_err());
            let (key, after) = pair.ok_or_else(|| format!("{} should be Name=value", quoted(rest)))?;
            let (key, after) = (key.trim().trim_matches('"'), after.trim_start());
            let angle = ["P", "Y", "R"].iter().position(|initial| initials && *initial == key);
            let field = angle.map(|angle| Field::Number(Slot(Slot::ROTATOR + angle))).or(group.member(&simplify(key)));
            let field = field.ok_or_else(|| format!("{} is not a part of a {}", quoted(key), group.name()))?;
            let end = if after.starts_with(OPENING) {
                after.find(CLOSING).ok_or_else(|| cut_short(rest))? + 1
            } else {
                // A comma may be a decimal mark, so the value runs up to the next key.
                after.find(ASSIGNS).map_or(after.len(), |next| after[..next].trim_end().rfind(BETWEEN).unwrap_or(0))
            };
            match after[..end].trim_end_matches(BETWEEN).trim_matches('"') {
                "" => return Err(format!("{} has no value", quoted(key))),
                "null" if matches!(field, Field::Group(_)) => {}
                value => self.set(field, value, true).at(|| quoted(key))?,
            }
            rest = after[end..].trim_start_matches(BETWEEN);
        }
        Ok(())
    }

    /// Numbers in the order X, Y, Z and W.
    fn set_list(&mut self, group: Group, parts: Vec<&str>) -> Result<()> {
        let first = match (group, parts.len()) {
            (Group::Position, 3) => Slot::POSITION,
            (Group::Scale, 3) => Slot::SCALE,
            (Group::Scale, 1) => Slot::UNIFORM_SCALE,
            (Group::Rotation, 3) => Slot::ROTATION,
            (Group::Rotation | Group::Quaternion, 4) => Slot::QUATERNION,
            (_, count) => {
                let advice = "name its parts, as in (X=1,Y=2,Z=3) or (Yaw=90)";
                return Err(format!("a {} cannot be made of {count} plain values; {advice}", group.name()));
            }
        };
        parts
            .iter()
            .zip(first..)
            .try_for_each(|(part, slot)| self.set_number(slot, number::parse(part.trim_matches('"'), false)?))
    }
}
