//! The values of one row, and the cells that hold several: `(Rotation=(X=0,Y=0,Z=1,W=0),Translation=(Z=90))`.

use super::field::{Field, Group, Slot, Text, simplify};
use super::number;
use crate::error::{Result, quoted};

#[derive(Debug, Default)]
pub(super) struct Row {
    pub numbers: [Option<f64>; Slot::COUNT],
    /// By [`Text`]: the value, and the rank of the column that gave it.
    texts: [(String, usize); Text::COUNT],
}

impl Row {
    pub fn clear(&mut self) {
        self.numbers = [None; Slot::COUNT];
        self.texts.iter_mut().for_each(|text| text.0.clear());
    }

    pub fn text(&self, which: Text) -> Option<&str> {
        Some(&self.texts[which as usize].0[..]).filter(|text| !text.is_empty())
    }

    pub fn set_number(&mut self, slot: Slot, value: f64) -> Result<()> {
        match self.numbers[slot.0].replace(value) {
            Some(other) if other != value => Err(format!("the row gives this value twice, as {other} and as {value}")),
            _ => Ok(()),
        }
    }

    /// Takes in a trimmed cell. An empty one, like Unreal's `None`, leaves the default.
    pub fn set(&mut self, field: Field, cell: &str, decimal_comma: Option<bool>) -> Result<()> {
        match field {
            _ if cell.is_empty() => Ok(()),
            Field::Label => Ok(()),
            Field::Text(which, rank) => {
                let (text, best) = &mut self.texts[which as usize];
                if !cell.eq_ignore_ascii_case("none") && (text.is_empty() || rank < *best) {
                    cell.clone_into(text);
                    *best = rank;
                }
                Ok(())
            }
            Field::Number(slot) => self.set_number(slot, number::parse(cell, decimal_comma)?),
            Field::Group(group) => self.set_group(group, cell, decimal_comma),
        }
    }

    fn set_group(&mut self, group: Group, cell: &str, decimal_comma: Option<bool>) -> Result<()> {
        let brackets = [('(', ')'), ('[', ']'), ('{', '}')];
        let inside =
            brackets.iter().find_map(|&(open, close)| cell.strip_prefix(open)?.strip_suffix(close)).map(str::trim);
        if inside.is_none() && cell.starts_with(['(', '[', '{']) {
            return Err(format!("{} is cut short: its bracket is never closed", quoted(cell)));
        }
        if cell.contains('=') || inside == Some("") {
            return self.set_members(group, inside.unwrap_or(cell));
        }
        if let (Group::Scale, None) = (group, inside)
            && let Ok(scale) = number::parse(cell, decimal_comma)
        {
            return self.set_number(Slot(Slot::UNIFORM_SCALE), scale);
        }
        let parts = inside.unwrap_or(cell).split([',', ';', ' ']).filter(|part| !part.is_empty());
        self.set_list(group, &parts.map(|part| number::parse(part, Some(false))).collect::<Result<Vec<_>>>()?)
    }

    /// Numbers in the order X, Y, Z and W.
    pub fn set_list(&mut self, group: Group, values: &[f64]) -> Result<()> {
        let first = match (group, values.len()) {
            (Group::Position, 3) => Slot::POSITION,
            (Group::Scale, 3) => Slot::SCALE,
            (Group::Scale, 1) => Slot::UNIFORM_SCALE,
            (Group::Rotation, 3) => Slot::ROTATION,
            (Group::Rotation | Group::Quaternion, 4) => Slot::QUATERNION,
            (_, count) => {
                let name = format!("{group:?}").to_lowercase();
                return Err(format!(
                    "a {name} cannot be made of {count} plain numbers; name its parts, as in (X=1,Y=2,Z=3) or (Yaw=90)"
                ));
            }
        };
        values.iter().zip(first..).try_for_each(|(&value, slot)| self.set_number(Slot(slot), value))
    }

    /// `Key=value` pairs, parted by commas or spaces. A value is a number, or more pairs in brackets.
    fn set_members(&mut self, group: Group, mut rest: &str) -> Result<()> {
        const BETWEEN: [char; 3] = [',', ' ', ';'];
        while !rest.is_empty() {
            let (key, after) = rest.split_once('=').ok_or_else(|| format!("{} should be Name=value", quoted(rest)))?;
            let field = member(group, key)?;
            let after = after.trim_start();
            let end = if after.starts_with('(') {
                after.find(')').ok_or_else(|| format!("{} is cut short: its bracket is never closed", quoted(rest)))?
                    + 1
            } else {
                // A comma may be a decimal mark, so the value runs up to the next key.
                after.find('=').map_or(after.len(), |next| after[..next].trim_end().rfind(BETWEEN).unwrap_or(0))
            };
            let value = after[..end].trim_end_matches(BETWEEN);
            if value.is_empty() {
                return Err(format!("{} has no value", quoted(key)));
            }
            self.set(field, value, Some(value.contains(',')))?;
            rest = after[end..].trim_start_matches(BETWEEN);
        }
        Ok(())
    }
}

/// The field that a key names within a group.
pub(super) fn member(group: Group, key: &str) -> Result<Field> {
    let name = || format!("{group:?}").to_lowercase();
    group.member(&simplify(key)).ok_or_else(|| format!("{} is not a part of a {}", quoted(key.trim()), name()))
}
