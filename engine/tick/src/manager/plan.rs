//! Sorting sets into stages by phase and prerequisites, in time that follows their number.

use std::ops::Range;

use super::sets::{Kind, Sets};
use crate::error::Error;
use crate::settings::{Phase, Place, Settings};

/// Sets that do not see each other's results. The ranges are of the manager's local and shared sets.
#[derive(Default)]
pub(super) struct StagePlan {
    pub phase: Phase,
    /// These may change the world, so they go first and alone.
    pub local: Range<usize>,
    pub shared: Range<usize>,
    /// `shared` begins with this many sets that tick on the game thread, and then this many parallel sets with no budget
    /// of time, which may tick beside each other. The rest tick on workers.
    pub here: usize,
    pub spread: usize,
    /// How long the `spread` sets took together in the latest frame, in nanoseconds.
    pub spread_time: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Local,
    Here,
    Spread,
    OnWorker,
}

fn group(kind: Kind, settings: &Settings) -> Group {
    match settings.ticking {
        _ if kind == Kind::Local => Group::Local,
        Place::Async => Group::OnWorker,
        Place::Parallel if !settings.is_timed() => Group::Spread,
        _ => Group::Here,
    }
}

/// Whether a set would have the same place in the plan under both.
pub(super) fn is_placed_alike(a: &Settings, b: &Settings) -> bool {
    let place = |settings: &Settings| (settings.phase, group(Kind::Shared, settings));
    place(a) == place(b) && a.after == b.after
}

/// Sorts the sets, whose settings have been checked, and returns their stages.
pub(super) fn plan_stages<W: ?Sized>(sets: &mut Sets<W>) -> Vec<StagePlan> {
    let depths =
        depths(sets, &|number| Some(sets.get(number)?.state().schedule.settings())).expect("every change was checked");
    let place = |number: usize| {
        let (kind, settings) = (sets.kind(number as u16)?, sets.get(number as u16)?.state().schedule.settings());
        (kind != Kind::Driven).then(|| (settings.phase, depths[number], group(kind, settings), number))
    };
    let places: Vec<_> = (0..sets.end()).map(place).collect();
    sets.sort(|number| places[usize::from(number)]);
    let mut places: Vec<_> = places.into_iter().flatten().collect();
    places.sort_unstable();
    let (mut local, mut shared) = (0..0, 0..0);
    let stages = places.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(|members| {
        let count = |group: Group| members.iter().filter(|member| member.2 == group).count();
        local = local.end..local.end + count(Group::Local);
        shared = shared.end..shared.end + members.len() - local.len();
        let (phase, here, spread) = (members[0].0, count(Group::Here), count(Group::Spread));
        StagePlan { phase, local: local.clone(), shared: shared.clone(), here, spread, spread_time: 0 }
    });
    stages.collect()
}

/// The settings that each set is to have, by number.
pub(super) type SettingsOf<'a> = dyn Fn(u16) -> Option<&'a Settings> + 'a;

/// Checks one of a set's prerequisites, and returns it if it is in the same phase.
pub(super) fn prerequisite<W: ?Sized>(
    sets: &Sets<W>,
    settings_of: &SettingsOf<'_>,
    (set, phase): (&str, Phase),
    name: &str,
) -> Result<Option<u16>, Error> {
    let Some((number, settings)) = sets.number_of(name).and_then(|number| Some((number, settings_of(number)?))) else {
        return Err(Error::MissingPrerequisite { set: set.to_owned(), missing: name.to_owned() });
    };
    if sets.kind(number) == Some(Kind::Driven) {
        let problem = "it cannot run after a driven set, which runs when you call it";
        return Err(Error::Setting { set: set.to_owned(), problem });
    }
    if settings.phase > phase {
        return Err(Error::PrerequisiteInLaterPhase { set: set.to_owned(), prerequisite: name.to_owned() });
    }
    Ok((settings.phase == phase).then_some(number))
}

/// Each set's longest chain of prerequisites within its own phase. The search keeps its own stack, since a chain can be as
/// long as there are sets.
pub(super) fn depths<W: ?Sized>(sets: &Sets<W>, settings_of: &SettingsOf<'_>) -> Result<Vec<usize>, Error> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        None,
        OnPath,
        Done,
    }
    let name = |number: u16| sets.get(number).map_or("", |set| set.state().name());
    let (mut depths, mut visits) = (vec![0; sets.end()], vec![Visit::None; sets.end()]);
    // Each set on the path, with how many of its prerequisites are done.
    let mut path: Vec<(u16, usize)> = (0..sets.end()).rev().map(|number| (number as u16, 0)).collect();
    while let Some((set, done)) = path.pop() {
        let at = usize::from(set);
        let Some(settings) = settings_of(set).filter(|_| visits[at] != Visit::Done) else { continue };
        let Some(next) = settings.after.get(done) else {
            visits[at] = Visit::Done;
            continue;
        };
        visits[at] = Visit::OnPath;
        let Some(before) = prerequisite(sets, settings_of, (name(set), settings.phase), next)? else {
            path.push((set, done + 1));
            continue;
        };
        match visits[usize::from(before)] {
            Visit::None => path.extend([(set, done), (before, 0)]),
            Visit::Done => {
                depths[at] = depths[at].max(depths[usize::from(before)] + 1);
                path.push((set, done + 1));
            }
            Visit::OnPath => {
                path.push((set, done));
                let start = path.iter().rposition(|&(earlier, _)| earlier == before).unwrap_or(0);
                let cycle = path[start..].iter().map(|&(set, _)| set).chain([before]);
                return Err(Error::Cycle(cycle.map(|set| name(set).to_owned()).collect()));
            }
        }
    }
    Ok(depths)
}
