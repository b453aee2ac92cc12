//! An actor as bytes, while it is not loaded. They never outlive the process, so the layout is free to change.

use std::collections::BTreeMap;

use crate::{Actor, Reference};

/// Appends an actor to `bytes`.
pub(crate) fn pack(actor: &Actor, bytes: &mut Vec<u8>) {
    let Actor { name, kind, transform, size, round, solid, hidden, properties, references, script, bindings } = actor;
    let references: Vec<_> = references.iter().map(|(key, Reference { target, soft })| (key, target, soft)).collect();
    let fields =
        (name, kind, transform, size.to_array(), round, solid, hidden, properties, references, script, bindings);
    *bytes = postcard::to_extend(&fields, std::mem::take(bytes)).expect("an actor always encodes");
}

/// The first actor in `bytes`, and the bytes after it.
pub(crate) fn unpack(bytes: &[u8]) -> postcard::Result<(Actor, &[u8])> {
    let ((name, kind, transform, size, round, solid, hidden, properties, links, script, bindings), rest) =
        postcard::take_from_bytes(bytes)?;
    let (size, mut references) = (glam::Vec3::from_array(size), BTreeMap::new());
    let links: Vec<(String, String, bool)> = links;
    references.extend(links.into_iter().map(|(key, target, soft)| (key, Reference { target, soft })));
    Ok((Actor { name, kind, transform, size, round, solid, hidden, properties, references, script, bindings }, rest))
}

/// The name alone, which comes first.
pub(crate) fn unpack_name(bytes: &[u8]) -> postcard::Result<&str> {
    postcard::from_bytes(bytes)
}
