//! What a designer said of a node or a mesh in its `extras`: Blender's custom properties.

use gltf_json::Extras;
use serde_json::Value;

use crate::error::quoted;
use crate::reading::Flaws;

#[derive(Default)]
pub(super) struct Properties {
    pub kind: Option<String>,
    pub group: bool,
    pub ignore: bool,
}

impl Properties {
    pub fn of(extras: &Extras, owner: impl Fn() -> String, flaws: &mut Flaws) -> Self {
        let mut properties = Self::default();
        let Some(Ok(Value::Object(fields))) = extras.as_ref().map(|raw| serde_json::from_str(raw.get())) else {
            return properties;
        };
        for (key, value) in fields {
            let text = value.as_str().map(str::trim);
            let flag = value.as_bool().or(value.as_f64().map(|number| number != 0.0));
            match (&key.to_lowercase()[..], text, flag.or_else(|| text?.to_lowercase().parse().ok())) {
                ("resource" | "kind", Some(""), _) => {}
                ("resource" | "kind", Some(kind), _) => properties.kind = Some(kind.into()),
                ("group", _, Some(flag)) => properties.group = flag,
                ("ignore", _, Some(flag)) => properties.ignore = flag,
                ("resource" | "kind" | "group" | "ignore", ..) => {
                    let flaw =
                        "properties are not read: a kind is a string, and `group` and `ignore` are true or false";
                    flaws.note(flaw, || format!("{} of {}", quoted(&key), owner()));
                }
                _ => {}
            }
        }
        properties
    }
}
