//! Reads one `[actor.ID]` table.

use glam::Vec3;

use super::Field;
use crate::actor::{MAX_COORDINATE, MAX_SIZE};
use crate::{Actor, Problem, Reference, Transform};

const KEYS: &str = "kind, position, yaw, pitch, roll, scale, size, round, solid, hidden, properties, references, \
    script, bindings";

/// An actor, with the lines that messages about it need.
pub(crate) struct Placed {
    pub actor: Actor,
    pub line: u32,
    /// For each reference and binding: whether it is a binding, its name, and its line.
    links: Vec<(bool, String, u32)>,
}

impl Placed {
    pub(crate) fn line_of(&self, binding: bool, name: &str) -> u32 {
        let found = self.links.binary_search_by(|link| (link.0, link.1.as_str()).cmp(&(binding, name)));
        found.map_or(self.line, |index| self.links[index].2)
    }
}

/// Reads the keys of a transform from a table, and passes the others on.
pub(crate) fn read_transform<'a>(
    table: &Field<'a>,
    mut other: impl FnMut(Field<'a>) -> Result<(), Problem>,
) -> Result<Transform, Problem> {
    let (mut transform, mut degrees) = (Transform::IDENTITY, Vec3::ZERO);
    for field in table.fields()? {
        match field.key {
            "position" => transform.position = field.numbers(-MAX_COORDINATE..=MAX_COORDINATE)?.into(),
            "yaw" => degrees.x = field.number(-3600.0..=3600.0)?,
            "pitch" => degrees.y = field.number(-3600.0..=3600.0)?,
            "roll" => degrees.z = field.number(-3600.0..=3600.0)?,
            "scale" => transform.scale = field.number(0.001..=1000.0)?,
            _ => other(field)?,
        }
    }
    transform.set_angles(degrees.map(f32::to_radians));
    Ok(transform)
}

pub(crate) fn read_actor(table: &Field<'_>) -> Result<Placed, Problem> {
    let (mut actor, mut links) = (Actor::new(table.own_name()?), Vec::new());
    actor.transform = read_transform(table, |field| {
        match field.key {
            "kind" => actor.kind = field.name()?.into(),
            "size" => actor.size = field.numbers(0.0..=MAX_SIZE)?.into(),
            "round" => actor.round = field.flag()?,
            "solid" => actor.solid = field.flag()?,
            "hidden" => actor.hidden = field.flag()?,
            "properties" => actor.properties = field.properties()?,
            "script" => actor.script = Some(field.name()?.into()),
            "references" => {
                for link in field.fields()? {
                    actor.references.insert(link.own_name()?.into(), reference(&link)?);
                    links.push((false, link.key.into(), link.line()));
                }
            }
            "bindings" => {
                for link in field.fields()? {
                    actor.bindings.insert(link.own_name()?.into(), link.name()?.into());
                    links.push((true, link.key.into(), link.line()));
                }
            }
            _ => return Err(field.unknown(KEYS)),
        }
        Ok(())
    })?;
    if let Some(fault) = actor.transform.fault(actor.size) {
        return Err(table.problem(fault));
    }
    if actor.script.is_none() && !actor.bindings.is_empty() {
        return Err(table.problem(format!("`{}` has bindings but no `script`", actor.name)));
    }
    links.sort_unstable();
    Ok(Placed { actor, line: table.line(), links })
}

fn reference(link: &Field<'_>) -> Result<Reference, Problem> {
    if link.item.is_str() {
        return Ok(Reference { target: link.name()?.into(), soft: false });
    }
    match &link.fields().map(Vec::from_iter).unwrap_or_default()[..] {
        [only] if only.key == "soft" => Ok(Reference { target: only.name()?.into(), soft: true }),
        _ => Err(link.must_be(r#"an id in quotes, or { soft = "id" }"#)),
    }
}
