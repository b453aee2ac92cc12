//! Turns several runs of `compare` into `profiling/results.json`, and that into the tables of the docs.

mod figure;
mod headlines;
mod results;
mod tables;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

pub use results::Results;

/// Where the results are kept, from the workspace's root.
pub const RESULTS_FILE: &str = "profiling/results.json";
/// What `footprint` printed.
const FOOTPRINT_FILE: &str = "profiling/footprint.md";
const PAGES: [&str; 2] = ["README.md", "docs/benchmarks.md"];
const START: &str = "<!-- generated: ";
const END: &str = "<!-- end -->";

/// What the pages and charts under the workspace's `root` must hold, to agree with `results`.
///
/// # Errors
/// If a page cannot be read, or its markers are wrong.
pub fn published_files(root: &Path, results: &Results) -> Result<Vec<(PathBuf, String)>, Box<dyn Error>> {
    let read = |file: &str| match fs::read_to_string(root.join(file)) {
        Ok(text) => Ok(text.replace("\r\n", "\n")),
        Err(cause) => Err(format!("cannot read {file}: {cause}")),
    };
    let table = |name: &str| match name {
        "footprint" => read(FOOTPRINT_FILE),
        "headlines" => Ok(headlines::list(results)),
        _ => tables::named(name, results).ok_or_else(|| format!("no table is named `{name}`")),
    };
    let mut files = Vec::new();
    for page in PAGES {
        files.push((root.join(page), fill(&read(page)?, table).map_err(|cause| format!("{page}: {cause}"))?));
    }
    let charts = crate::charts(&results.medians())?;
    files.extend(charts.into_iter().map(|(name, svg)| (root.join("profiling").join(name), svg)));
    Ok(files)
}

/// Replaces what stands between each `<!-- generated: NAME -->` and its `<!-- end -->`.
fn fill(page: &str, table: impl Fn(&str) -> Result<String, String>) -> Result<String, String> {
    let mut parts = page.split(START);
    let mut text = parts.next().unwrap_or_default().to_owned();
    if text.len() == page.len() {
        return Err(format!("there is no `{START}NAME -->` line"));
    }
    for part in parts {
        let (name, _) = part.split_once(" -->").ok_or("a marker is not closed")?;
        let (_, rest) = part.split_once(END).ok_or_else(|| format!("the table `{name}` lacks its `{END}`"))?;
        text += &format!("{START}{name} -->\n\n{}\n{END}{rest}", table(name)?);
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_stands_between_markers_is_replaced() {
        let fill = |page| fill(page, |name| Ok(format!("| {name} |\n")));
        let filled = "a\n<!-- generated: x -->\n\n| x |\n\n<!-- end -->\nb\n";
        assert_eq!(fill("a\n<!-- generated: x -->\n| edited |\n<!-- end -->\nb\n").unwrap(), filled);
        assert_eq!(fill(filled).unwrap(), filled);
        assert!(fill("<!-- generated: x -->\n<!-- generated: y -->\n<!-- end -->").unwrap_err().contains("`x` lacks"));
        assert!(fill("no markers").is_err());
    }
}
