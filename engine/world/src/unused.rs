//! Warnings of what looks meant, and will never be read or run.

use std::collections::BTreeSet;
use std::path::Path;

use crate::script::tokens::Token;
use crate::{EventKind, Files, Problem};

/// What other engines call their handlers.
const OTHER_HANDLERS: [&str; 7] = ["init", "main", "ready", "start", "tick", "update", "beginplay"];
/// These may stand among the actors and scripts.
const NOTES: [&str; 2] = ["md", "license"];

/// The files that are not read: those with `.toml` or `.rhai` in their names, and all in a folder that is named much as
/// one that is read. `sheets` is the folder of TOML files.
pub(crate) fn files(files: &Files, manifest: &str, sheets: &str) -> Vec<Problem> {
    let folders = [(sheets, "toml"), ("scripts", "rhai")];
    let is_unused = |path: &String| {
        let (folder, _) = path.split_once('/').unwrap_or_default();
        let lower = path.to_lowercase();
        let ending = lower.rsplit(['.', '/']).next().unwrap_or_default();
        let is_like = |name: &str| name.trim_end_matches('s').eq_ignore_ascii_case(folder.trim_end_matches(['s', 'S']));
        let name = Path::new(&lower).file_name().unwrap_or_default().to_string_lossy();
        let looks_meant = folders.iter().any(|(known, end)| is_like(known) || name.contains(&format!(".{end}")));
        looks_meant && !NOTES.contains(&ending) && path != manifest && !folders.contains(&(folder, ending))
    };
    let cause = format!(
        "this file is not used; those that are must be named {manifest}, {sheets}/**/*.toml or scripts/**/*.rhai"
    );
    files
        .everything(manifest)
        .into_iter()
        .filter(is_unused)
        .map(|path| files.problem(&path, 0, &cause).warning())
        .collect()
}

/// Of `functions`, those that are named like handlers, are none, and are not mentioned elsewhere: lines and causes.
pub(crate) fn handlers(functions: &[(String, u32)], tokens: &[Token<'_>]) -> Vec<(u32, String)> {
    let uses = tokens.windows(2).filter(|pair| pair[0].text != "fn");
    let mentioned: BTreeSet<_> = uses.map(|pair| pair[1].literal().unwrap_or(pair[1].text)).collect();
    let warn = |(name, line): &(String, u32)| {
        let plain = name.replace('_', "").to_lowercase();
        let events = EventKind::ALL.iter().map(|event| event.name()).chain(["tick"]);
        let event = events.rev().find(|event| plain.ends_with(&event.replace('_', "")));
        let rest = name.trim_start_matches('_').split_at_checked(2).filter(|(on, _)| on.eq_ignore_ascii_case("on"));
        let has_prefix = rest.is_some_and(|(_, rest)| !rest.starts_with(char::is_lowercase));
        let looks_meant = event.is_some() || has_prefix || OTHER_HANDLERS.contains(&&plain[..]);
        (looks_meant && !name.starts_with("on_") && !mentioned.contains(&name[..])).then(|| {
            let example = event.unwrap_or("load");
            (*line, format!("nothing calls `{name}`; a handler is named in small letters, such as `on_{example}`"))
        })
    };
    functions.iter().filter_map(warn).collect()
}
