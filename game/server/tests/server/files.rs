use std::fs;

use groveback_sim::{Key, Resource, Server};

use super::*;

/// The status and the one line that a server gives when it will not start.
fn failure(folder: &Path, arguments: &str) -> (i32, String) {
    let output = command(folder, arguments).output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(output.stdout.is_empty() && error.lines().count() == 1, "{arguments}: {error}");
    (output.status.code().unwrap(), error)
}

/// What a server that stops at once says on standard error.
fn brief_run(folder: &Path, arguments: &str) -> String {
    let output = command(folder, &format!("--listen 127.0.0.1:0 --seconds 0 {arguments}")).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{arguments}: {said}");
    said
}

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_killed_server_goes_on_from_its_save_with_no_flag_and_no_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("groveback/servers/meadow-scale-1-seed-1.save");
    let secret = Some(Key::generate());
    let join = |server: &Running| connect(&Join { secret: secret.clone(), ..server.join() });
    let server = Running::start(folder.path(), "");
    ask(&mut join(&server), harvest(0, 100));
    let mut reader = Game::new(&Config { workers: 0, ..Config::default() }).unwrap();
    until(|| {
        reader.restore(&fs::read(&path).unwrap()).unwrap();
        reader.garden(CreatureId::ELDER).harvest_index(KindId(0)) > 0
    });
    assert!(failure(folder.path(), "--listen 127.0.0.1:0 --seconds 1").1.contains("another server"));
    let fresh = join(&Running::start(folder.path(), "--no-save"));
    assert_eq!((fresh.pack().is_empty(), fresh.garden(CreatureId::ELDER).harvest_index(KindId(0))), (true, 0));
    drop(server);

    let game = join(&Running::start(folder.path(), ""));
    assert_eq!(game.pack()[Resource::Wood], 80);
    assert_eq!(game.garden(CreatureId::ELDER).harvest_index(KindId(0)), 80);
}

#[test]
fn a_save_is_copied_aside_before_it_is_fitted_to_other_content_and_only_then() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(brief_run(folder.path(), "--no-save"), "");
    assert_eq!(brief_run(folder.path(), "--save world"), "saving to world\n");
    assert_eq!(brief_run(folder.path(), "--save world"), "going on from world\n");
    assert_eq!(names(folder.path()), ["world", "world.lock"]);
    let before = fs::read(folder.path().join("world")).unwrap();
    assert!(brief_run(folder.path(), "--save world --seed 2").contains("world.1.old"));
    assert_eq!(fs::read(folder.path().join("world.1.old")).unwrap(), before);
}

#[test]
fn a_report_replaces_only_a_report_unless_forced() {
    let folder = tempfile::tempdir().unwrap();
    (0..2).for_each(|_| _ = brief_run(folder.path(), "--save world --report report.json"));
    let save = fs::read(folder.path().join("world")).unwrap();
    let (status, error) = failure(folder.path(), "--listen 127.0.0.1:0 --seconds 0 --no-save --report world");
    assert!(status == 1 && error.contains("--force"), "{error}");
    assert_eq!(fs::read(folder.path().join("world")).unwrap(), save);
    brief_run(folder.path(), "--no-save --report world --force");
    assert!(fs::read(folder.path().join("world")).unwrap().starts_with(b"{"));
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
