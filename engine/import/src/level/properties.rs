//! What a designer said of a node or a mesh in its `extras`: Blender's custom properties.

use gltf_json::Extras;
use serde_json::Value;

use crate::error::{Result, quoted};
use crate::reading::Reading;

#[derive(Default)]
pub(super) struct Properties {
    pub kind: Option<String>,
    pub group: bool,
    pub ignore: bool,
    pub sway: Option<bool>,
}

impl Properties {
    pub fn of(extras: &Extras, owner: impl Fn() -> String, reading: &mut Reading) -> Result<Self> {
        let mut properties = Self::default();
        let Some(Ok(Value::Object(fields))) = extras.as_ref().map(|raw| serde_json::from_str(raw.get())) else {
            return Ok(properties);
        };
        for (key, value) in fields {
            let wrong = |advice| Err(format!("{}: its property {} is {value}; {advice}", owner(), quoted(&key)));
            match (&key.trim().to_lowercase()[..], value.as_str().map(str::trim), truth(&value)) {
                ("resource" | "kind", Some(""), _) => {}
                ("resource" | "kind", Some(kind), _) => properties.kind = Some(kind.into()),
                ("group", _, Some(flag)) => properties.group = flag,
                ("ignore", _, Some(flag)) => properties.ignore = flag,
                ("sway", _, Some(flag)) => properties.sway = Some(flag),
                ("resource", ..) if value.is_number() && reading.options.kinds.is_empty() => {
                    return wrong("change its type to string, or give the kinds with --kind");
                }
                ("ignore", Some(text), _) if !text.is_empty() => return wrong("make it true or false"),
                // These may be another tool's.
                ("resource" | "kind" | "group" | "ignore" | "sway", ..) => {
                    let flaw = "properties are not read: a kind is a string, and the others are true or false";
                    reading.flaws.note(flaw, || format!("{} of {}", quoted(&key), owner()));
                }
                _ => {}
            }
        }
        Ok(properties)
    }
}

fn truth(value: &Value) -> Option<bool> {
    match value {
        Value::String(text) => match &text.trim().to_lowercase()[..] {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        },
        _ => value.as_bool().or(value.as_f64().map(|number| number != 0.0)),
    }
}
