use std::fs;
use std::path::Path;

use super::hemiola;

/// The exit status, and standard output and error.
fn run(folder: &Path, line: &str) -> (i32, String, String) {
    let output = hemiola(folder, &line.split(' ').collect::<Vec<_>>());
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn a_layered_world_is_converted_checked_and_drawn() {
    let level = "format = 1\nlevel_script = \"main\"\nactor.near = {}\nactor.far.position = [300, 0, 0]";
    let folder = folder_with(&[
        ("in/layered.toml", "format = 1\nroot = \"main\""),
        ("in/levels/main.toml", level),
        ("in/scripts/main.rhai", r#"fn on_load() { actor("near").hidden = actor("far").solid; }"#),
    ]);
    let run = |line: &str| run(folder.path(), line);
    assert!(run("world check in").2.contains("convert it first"));
    let (status, report, _) = run("world convert in -o out");
    assert!(
        status == 0 && report.ends_with("3 actors in 3 cells, 1 cluster of up to 300 m; 0 errors, 1 warning\n"),
        "{report}"
    );
    assert_eq!(run("world check out").1, report);
    assert_eq!(run("world check .").2, "error: .: this is no world; give one of those inside it: out\n");
    assert!(run("world check out/actors").2.contains("this is no world; give the folder that holds world.toml"));
    assert!(run("world convert out -o again").2.contains("partitioned already"));
    let lines = ["--strict", "--fail-size 299", "--strict --warn-size 301", "--warn-size wide"]
        .map(|flags| format!("world check out {flags}"));
    assert_eq!(lines.each_ref().map(|line| run(line).0), [1, 1, 0, 2]);

    assert_eq!(run("world map out -o out/world.toml").0, 1);
    fs::write(folder.path().join("logo.svg"), "<svg/>").unwrap();
    let maps = ["map.svg", "map.svg", "logo.svg", "logo.svg --force"];
    assert_eq!(maps.map(|to| run(&format!("world map out -o {to}")).0), [0, 0, 1, 0]);
    assert!(fs::read_to_string(folder.path().join("map.svg")).unwrap().contains("main-script: 3 actors, 300 m"));

    fs::write(folder.path().join("out/actors/new.toml"), "\nformat = 7").unwrap();
    let (status, report, message) = run("world check out");
    assert!((status, &*report) == (1, "") && message.contains("new.toml:2: the file has format 7"), "{message}");
}

#[test]
fn nav_solve_prints_a_length_a_line() {
    let folder = folder_with(&[
        ("m", "type octile\nheight 2\nwidth 5\nmap\n...@.\n...@.\n"),
        ("good", "version 1\n0\tm\t5\t2\t0\t0\t2\t1\t0\n0\tm\t5\t2\t4\t0\t4\t0\t0\n"),
        ("walled", "version 1\n0\tm\t5\t2\t0\t0\t4\t1\t0\n0\tm\t5\t2\t0\t0\t1\t0\t0\n"),
    ]);
    assert_eq!(run(folder.path(), "nav solve m good"), (0, "2.414214\n0.000000\n".into(), String::new()));
    let walled = (1, "inf\n1.000000\n".into(), "error: walled:2: no way leads to the goal\n".into());
    assert_eq!(run(folder.path(), "nav solve m walled"), walled);
    assert!(run(folder.path(), "nav solve good m").2.starts_with("error: good:1: "));
}

#[test]
fn bad_benchmark_files_name_the_line() {
    let (map, scenarios) =
        ("type octile\r\nheight 2\r\nwidth 2\r\nmap\r\n..\r\n.T\r\n", "version 1\n0\tmy map\t2\t2\t0\t1\t1\t0\t2\n");
    let solve = |old, new| {
        let folder = folder_with(&[("m", &map.replace(old, new)), ("s", &scenarios.replace(old, new))]);
        let (_, lengths, error) = run(folder.path(), "nav solve m s");
        format!("{lengths}{error}")
    };
    assert_eq!(solve("my map", "a b c"), "2.000000\n");
    assert!(solve(".T", ".?").starts_with("error: m:6: '?' is no kind of ground"));
    assert_eq!(solve("height 2", "height 3"), "error: m:6: the map has 2 of 3 rows\n");
    assert!(solve("width 2", "width 4000000000").contains("not 4000000000 by 2"));
    assert!(solve("\t2\t2\t", " 9 9 ").starts_with("error: s:2: it is for a map of 9 by 9"));
}

#[test]
#[ignore = "needs HEMIOLA_TEST_DATA"]
fn lengths_match_the_moving_ai_benchmarks() {
    let data = Path::new(&std::env::var_os("HEMIOLA_TEST_DATA").unwrap()).join("movingai");
    let read = |name: String| fs::read_to_string(data.join(name)).unwrap();
    for name in ["16room_000", "random512-25-0"] {
        let (map, scenarios) = (read(format!("{name}.map")), read(format!("{name}.map.scen")));
        // The rows are sorted by length, so this is the header and one of each length.
        let rows: Vec<_> = scenarios.lines().step_by(10).collect();
        let (status, lengths, _) = run(folder_with(&[("m", &map), ("s", &rows.join("\n"))]).path(), "nav solve m s");
        assert!(status == 0 && rows.len() > 180 && lengths.lines().count() == rows.len() - 1);
        let last_number = |row: &str| row.split_whitespace().next_back().unwrap().parse::<f64>().unwrap();
        for (row, length) in rows[1..].iter().zip(lengths.lines()) {
            assert!((last_number(length) / last_number(row) - 1.0).abs() < 1e-5, "{row}: {length}");
        }
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_stops_a_conversion_and_leaves_nothing() {
    use std::process::{Command, Stdio};

    let copies = |level: &str| (0..1000).map(|n| format!("instance.c{n}.level = \"{level}\"\n")).collect::<String>();
    let folder = folder_with(&[
        ("in/layered.toml", "format = 1\nroot = \"main\""),
        ("in/levels/main.toml", &format!("format = 1\n{}", copies("row"))),
        ("in/levels/row.toml", &format!("format = 1\n{}", copies("tree"))),
        ("in/levels/tree.toml", "format = 1\nactor.trunk = {}"),
    ]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_hemiola"));
    command.current_dir(&folder).args(["world", "convert", "in", "-o", "out"]).stderr(Stdio::null());
    let (mut child, entries) = (command.spawn().unwrap(), || fs::read_dir(&folder).unwrap().count());
    while entries() == 1 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    assert_eq!((child.wait().unwrap().code(), entries()), (Some(130), 1));
}
