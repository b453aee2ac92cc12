//! The levels of a layered world, and the tree of places where they stand.

use std::collections::{BTreeMap, BTreeSet};

use crate::actor::MAX_TEXT;
use crate::files::{Report, stem};
use crate::text::{Field, Placed, Text, pieces, read_actor, read_transform, write_actor};
use crate::{Error, Files, Problem, Progress, Transform};

const MAX_NESTING: usize = 32;
const MAX_ACTORS: u64 = 10_000_000;
const MAX_BYTES: u64 = 2 << 30;

pub(super) struct Level {
    pub name: String,
    pub path: String,
    /// With the comment above each.
    pub actors: Vec<(Placed, Box<str>)>,
    /// The name of its level script, and the line that gives it.
    pub script: Option<(String, u32)>,
    children: Vec<Child>,
    /// That of its own actors.
    weight: Weight,
}

/// What a level comes to, with all that it places.
#[derive(Clone, Copy, Default)]
struct Weight {
    /// Each copy of a level counts as one too, for its script actor.
    actors: u64,
    /// The ids that are written, each of which gets its instance's prefix: actors' own, and those that they point at.
    ids: u64,
    /// About those of the text that is written.
    bytes: u64,
    /// The bytes of the longest id of an actor, or 0 if there is none.
    longest_id: usize,
}

impl Weight {
    fn add(&mut self, inner: Self, prefix: usize) {
        self.actors += inner.actors;
        self.ids += inner.ids;
        self.bytes += inner.bytes + inner.ids * prefix as u64;
        self.longest_id = self.longest_id.max(if inner.longest_id > 0 { inner.longest_id + prefix } else { 0 });
    }
}

/// A sub-level, whose actors join its parent's, or an instance, whose ids start with its name.
struct Child {
    instance: Option<String>,
    level: String,
    transform: Transform,
    line: u32,
}

/// One copy of a level in the world.
pub(super) struct Placement<'a> {
    pub level: &'a Level,
    /// Empty, or such as `east/house/`.
    pub prefix: String,
    pub transform: Transform,
}

impl Placement<'_> {
    /// The id that a path means here. `/` starts at the top, and `../` goes out of one instance.
    pub(super) fn resolve(&self, path: &str) -> Option<String> {
        let (mut base, mut rest) = path.strip_prefix('/').map_or((self.prefix.as_str(), path), |rest| ("", rest));
        while let Some(further) = rest.strip_prefix("../") {
            base = base.strip_suffix('/')?.trim_end_matches(|letter| letter != '/');
            rest = further;
        }
        Some([base, rest].concat())
    }
}

pub(super) type Levels = BTreeMap<String, Level>;

pub(super) fn read_levels(files: &Files, report: Report<'_>) -> Result<Levels, Error> {
    let (paths, mut levels, mut problems) = (files.list("levels", "toml")?, Levels::new(), Vec::new());
    for (done, path) in (1..).zip(&paths) {
        match read_level(files, path) {
            Ok(level) => _ = levels.insert(level.name.clone(), level),
            Err(problem) => problems.push(problem),
        }
        report(Progress { stage: "reading levels", done, total: paths.len() });
    }
    Error::unless_empty(problems).map(|()| levels)
}

fn read_level(files: &Files, path: &str) -> Result<Level, Problem> {
    let (raw, shown) = (files.read(path)?, files.shown(path));
    let ((actors, children), weight) = (Default::default(), Weight { actors: 1, ids: 1, ..Weight::default() });
    let mut level = Level { name: stem(path).into(), path: path.into(), actors, script: None, children, weight };
    let mut written = String::new();
    for piece in pieces(&shown, raw)? {
        for section in Text::parse_piece(shown.clone(), &piece)?.fields() {
            match section.key {
                "level_script" => level.script = Some((section.name()?.into(), section.line())),
                "actor" => {
                    for table in section.fields()? {
                        let (longest_id, placed) = (step_name(&table)?.len(), read_actor(&table)?);
                        let ids = 1 + (placed.actor.references.len() + placed.actor.bindings.len()) as u64;
                        written.replace_range(.., table.comment_above());
                        write_actor(&mut written, &placed.actor);
                        level.weight.add(Weight { actors: 1, ids, bytes: written.len() as u64, longest_id }, 0);
                        level.actors.push((placed, table.comment_above().replace('\r', "").into()));
                    }
                }
                "sublevel" | "instance" => {
                    for table in section.fields()? {
                        level.children.push(read_child(&table, section.key == "instance")?);
                    }
                }
                _ => return Err(section.unknown("format, level_script, actor, sublevel, instance")),
            }
        }
    }
    // A script that cannot be read is reported when it is converted.
    let script = level.script.as_ref().and_then(|(name, _)| files.read(&format!("scripts/{name}.rhai")).ok());
    let named: BTreeSet<_> =
        script.iter().flat_map(|text| text.split("actor(").skip(1)).filter_map(|rest| rest.split(')').next()).collect();
    level.weight.ids += named.len() as u64;
    level.weight.bytes += named.iter().map(|path| "bindings. = \n".len() as u64 + 2 * path.len() as u64).sum::<u64>();
    Ok(level)
}

/// A name that is one step of a path.
fn step_name<'a>(table: &Field<'a>) -> Result<&'a str, Problem> {
    match table.own_name()? {
        name if name.contains('/') || name == ".." => {
            Err(table.problem(format!("`{name}` would read as a path; rename it")))
        }
        name => Ok(name),
    }
}

fn read_child(table: &Field<'_>, instance: bool) -> Result<Child, Problem> {
    let (name, mut level) = (step_name(table)?, None);
    let transform = read_transform(table, |field| {
        if field.key != "level" {
            return Err(field.unknown("level, position, yaw, pitch, roll, scale"));
        }
        level = Some(field.name()?);
        Ok(())
    })?;
    Ok(Child {
        instance: instance.then(|| name.into()),
        level: level.unwrap_or(name).into(),
        transform,
        line: table.line(),
    })
}

/// Every copy of every level, parents first.
pub(super) fn place<'a>(files: &Files, levels: &'a Levels, root: &'a Level) -> Result<Vec<Placement<'a>>, Problem> {
    weigh(files, levels, &mut vec![root], &mut BTreeMap::new())?;
    let mut placements = vec![Placement { level: root, prefix: String::new(), transform: Transform::IDENTITY }];
    let mut next = 0;
    while let Some(Placement { level, prefix, transform }) = placements.get(next) {
        let (level, prefix, transform) = (*level, prefix.clone(), *transform);
        placements.extend(level.children.iter().map(|child| Placement {
            level: &levels[&child.level],
            prefix: child.instance.as_ref().map_or_else(|| prefix.clone(), |name| format!("{prefix}{name}/")),
            transform: transform.compose(&child.transform),
        }));
        next += 1;
    }
    Ok(placements)
}

/// What the last of `trail` comes to, without making it. It finds missing levels and cycles.
fn weigh<'a>(
    files: &Files,
    levels: &'a Levels,
    trail: &mut Vec<&'a Level>,
    known: &mut BTreeMap<&'a str, Weight>,
) -> Result<Weight, Problem> {
    let level = trail[trail.len() - 1];
    if let Some(weight) = known.get(level.name.as_str()) {
        return Ok(*weight);
    }
    let mut weight = level.weight;
    for child in &level.children {
        let fail = |cause: String| files.problem(&level.path, child.line, cause);
        let inner = levels.get(&child.level).ok_or_else(|| fail(format!("there is no levels/{}.toml", child.level)))?;
        if let Some(first) = trail.iter().position(|outer| outer.name == inner.name) {
            let ring: Vec<_> = trail[first..].iter().chain([&inner]).map(|level| level.name.as_str()).collect();
            return Err(fail(format!("a level contains itself: {}", ring.join(" > "))));
        }
        if trail.len() >= MAX_NESTING {
            return Err(fail(format!("levels nest at most {MAX_NESTING} deep")));
        }
        trail.push(inner);
        weight.add(weigh(files, levels, trail, known)?, child.instance.as_ref().map_or(0, |name| name.len() + 1));
        trail.pop();
        let excess = match weight {
            Weight { actors, .. } if actors > MAX_ACTORS => format!("comes to more than {MAX_ACTORS} actors"),
            Weight { bytes, .. } if bytes > MAX_BYTES => "comes to more than 2 GiB of text".into(),
            Weight { longest_id, .. } if longest_id > MAX_TEXT => {
                format!(
                    "has an id of {longest_id} bytes, and a name has 1 to {MAX_TEXT} bytes; shorten the instances' names"
                )
            }
            _ => continue,
        };
        return Err(fail(format!("with this, the level {excess}")));
    }
    known.insert(&level.name, weight);
    Ok(weight)
}
