//! The docs give the figures that were measured.

use std::fs;
use std::path::Path;

use hemiola_benches::files::load;
use hemiola_benches::{RESULTS_FILE, published_files};

#[test]
fn the_readme_and_the_docs_agree_with_the_results() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let files = published_files(&root, &load(&root.join(RESULTS_FILE)).unwrap()).unwrap();
    // A chart's pixels may differ with the platform's logarithm.
    for (path, expected) in files.iter().filter(|(path, _)| path.extension().unwrap() == "md") {
        let actual = fs::read_to_string(path).unwrap();
        let advice = "run `cargo run -p hemiola-benches --bin publish`";
        for (actual, expected) in actual.lines().zip(expected.lines()) {
            assert_eq!(actual, expected, "{} disagrees with {RESULTS_FILE}; {advice}", path.display());
        }
        assert_eq!(actual.lines().count(), expected.lines().count(), "{}: {advice}", path.display());
    }
}
