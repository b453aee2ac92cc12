//! The `scaling` group: Hemiola's parallel cases of the other groups, on each number of threads.

use crate::{Case, Group, Options};

/// For each group, the contender that uses every thread, and the cases to run it in. `None` is all of them.
const PARALLEL: [(Group, &str, Option<&[&str]>); 3] = [
    (Group::Jobs, "hemiola", None),
    (Group::Ticks, "hemiola-parallel", Some(&["light-100k", "battle"])),
    (Group::Budget, "hemiola-all-cores", Some(&["200k"])),
];

pub(crate) fn cases(options: &Options) -> Vec<Case> {
    let mut cases = on_threads(options, 1);
    for threads in 2..=options.workers + 1 {
        cases.iter_mut().zip(on_threads(options, threads)).for_each(|(case, more)| case.entries.extend(more.entries));
    }
    cases
}

fn on_threads(options: &Options, threads: usize) -> Vec<Case> {
    let options = Options { workers: threads - 1, ..options.clone() };
    let mut cases = Vec::new();
    for (group, contender, names) in PARALLEL {
        let wanted = |case: &Case| options.is_custom() || names.is_none_or(|names| names.contains(&case.name.as_str()));
        for mut case in group.cases(&options).into_iter().filter(wanted) {
            case.entries.retain(|entry| entry.name == contender);
            case.entries.iter_mut().for_each(|entry| entry.threads = Some(threads));
            // Short, so that sixteen numbers of threads take about a minute.
            cases.push(Case { group: Group::Scaling, frames: (case.frames / 5).clamp(20, 200), ..case });
        }
    }
    cases
}
