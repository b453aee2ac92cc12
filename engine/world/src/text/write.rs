//! Writes an actor as a table, with one line for each thing that can change on its own.

use std::fmt::Write;

use glam::Vec3;
use toml_edit::Key;

use crate::{Actor, Value};

pub(crate) const HEADER: &str = "format = 1\n";

pub(crate) fn write_actor(out: &mut String, actor: &Actor) {
    _ = writeln!(out, "[actor.{}]", Key::new(&actor.name));
    let mut line = |key: std::fmt::Arguments<'_>, value: &dyn std::fmt::Display| _ = writeln!(out, "{key} = {value}");
    let quoted = |text: &str| toml_edit::Value::from(text);
    let triple = |values: Vec3| format!("[{}, {}, {}]", tidy(values.x), tidy(values.y), tidy(values.z));
    if !actor.kind.is_empty() {
        line(format_args!("kind"), &quoted(&actor.kind));
    }
    line(format_args!("position"), &triple(actor.transform.position));
    for (key, angle) in ["yaw", "pitch", "roll"].into_iter().zip(actor.transform.angles().to_array()) {
        if tidy(angle.to_degrees()) != 0.0 {
            line(format_args!("{key}"), &tidy(angle.to_degrees()));
        }
    }
    if actor.transform.scale != 1.0 {
        line(format_args!("scale"), &actor.transform.scale);
    }
    if actor.size != Vec3::ZERO {
        line(format_args!("size"), &format_args!("[{}, {}, {}]", actor.size.x, actor.size.y, actor.size.z));
    }
    for (key, set) in [("round", actor.round), ("solid", actor.solid), ("hidden", actor.hidden)] {
        if set {
            line(format_args!("{key}"), &true);
        }
    }
    for (key, value) in &actor.properties {
        let value = match value {
            Value::Bool(value) => toml_edit::Value::from(*value),
            Value::Integer(value) => (*value).into(),
            Value::Float(value) => (*value).into(),
            Value::Text(value) => quoted(value),
        };
        line(format_args!("properties.{}", Key::new(key)), &value);
    }
    for (key, reference) in &actor.references {
        let (open, close) = if reference.soft { ("{ soft = ", " }") } else { ("", "") };
        line(format_args!("references.{}", Key::new(key)), &format_args!("{open}{}{close}", quoted(&reference.target)));
    }
    if let Some(script) = &actor.script {
        line(format_args!("script"), &quoted(script));
    }
    for (key, target) in &actor.bindings {
        line(format_args!("bindings.{}", Key::new(key)), &quoted(target));
    }
}

/// Rounds to a thousandth, which drops the noise of composing transforms. Adding zero turns −0 into 0.
fn tidy(number: f32) -> f32 {
    ((f64::from(number) * 1e3).round() / 1e3) as f32 + 0.0
}
