use std::fs;

use groveback_sim::{Resource, Server};

use super::*;

/// The status and the one line that a server gives when it will not start.
fn failure(folder: &Path, arguments: &str) -> (i32, String) {
    let output = command(folder, arguments).output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(output.stdout.is_empty() && error.lines().count() == 1, "{arguments}: {error}");
    (output.status.code().unwrap(), error)
}

#[test]
fn a_killed_server_goes_on_from_its_save() {
    let folder = tempfile::tempdir().unwrap();
    let save = || fs::read(folder.path().join("world")).unwrap();
    let join = |server: &Running| connect(&Join { name: Some("fern".into()), ..server.join() });
    let server = Running::start(folder.path(), "--save world");
    let (untouched, mut game) = (save(), join(&server));
    ask(&mut game, harvest(0, 100));
    until(|| save() != untouched);
    assert!(failure(folder.path(), "--listen 127.0.0.1:0 --seconds 1 --save world").1.contains("another server"));
    drop(server);

    let game = join(&Running::start(folder.path(), "--save world"));
    assert_eq!(game.pack()[Resource::Wood], 80);
    assert_eq!(game.garden(CreatureId::ELDER).harvest_index(KindId(0)), 80);
}

#[test]
fn a_kill_at_any_moment_leaves_a_save_that_opens() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut reader) = (folder.path().join("world"), Server::new(&Config::default(), None, None).unwrap());
    for round in 0..40 {
        // With no time to run, a server saves right after it announces itself.
        let server = Running::start(folder.path(), "--save world --seconds 0");
        std::thread::sleep(Duration::from_micros(round * round * 2));
        drop(server);
        reader.restore(&fs::read(&path).unwrap()).unwrap();
    }
}

#[test]
fn a_damaged_save_is_reported_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world");
    let whole = Server::new(&Config::default(), None, None).unwrap().save();
    for (bytes, problem) in [(&whole[..whole.len() / 2], "damaged"), (b"my notes", "not a"), (b"", "not a")] {
        fs::write(&path, bytes).unwrap();
        let (status, error) = failure(folder.path(), "--listen 127.0.0.1:0 --seconds 1 --save world");
        assert!(status == 1 && error.contains("world") && error.contains(problem), "{error}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}

#[test]
fn bad_flags_and_paths_get_one_line_before_the_server_starts() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("short.key"), "abc").unwrap();
    for (arguments, expected_status, cause) in [
        ("--listen 127.0.0.1:99999", 2, "address and a port"),
        ("--scene moon", 2, "meadow, herd"),
        ("--scale -1", 2, "scale"),
        ("--save same --report ./same", 2, "two options"),
        ("--listen 127.0.0.1:0 --report missing/report.json", 1, "missing/report.json"),
        ("--listen 127.0.0.1:0 --save .", 1, "not an ordinary file"),
        ("--listen 127.0.0.1:0 --key short.key", 1, "64 hexadecimal digits"),
        ("--listen 127.0.0.1:0 --preset missing.preset", 1, "missing.preset"),
    ] {
        let (status, error) = failure(folder.path(), &format!("{arguments} --seconds 0"));
        assert!(status == expected_status && error.contains(cause), "{arguments}: {status}, {error}");
    }
}
