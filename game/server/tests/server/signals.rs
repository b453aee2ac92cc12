//! Hangups, a second Ctrl-C and a full disk.

use std::fs;

use super::*;

/// The server, started by a program such as `nohup` that becomes it.
fn under(launcher: &[&str], folder: &Path, arguments: &str) -> Command {
    let (server, mut outer) = (command(folder, arguments), Command::new(launcher[0]));
    outer
        .current_dir(folder)
        .env("XDG_DATA_HOME", folder)
        .args(&launcher[1..])
        .arg(server.get_program())
        .args(server.get_args());
    outer
}

#[test]
fn a_hangup_saves_and_stops_the_server() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = Running::spawn(under(&["env", "--default-signal=HUP"], folder.path(), "--save world"));
    fs::remove_file(folder.path().join("world")).unwrap();
    server.signal("HUP");
    assert!(server.child.wait().unwrap().success());
    assert!(folder.path().join("world").exists());
}

#[test]
fn under_nohup_the_server_outlives_a_hangup() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = Running::spawn(under(&["nohup"], folder.path(), ""));
    server.signal("HUP");
    ask(&mut connect(&server.join()), harvest(0, 100));
    assert!(server.child.try_wait().unwrap().is_none());
}

#[test]
fn a_second_ctrl_c_ends_a_server_that_is_stuck() {
    let folder = tempfile::tempdir().unwrap();
    // Nobody reads this pipe, so writing the report never ends.
    assert!(Command::new("mkfifo").arg(folder.path().join("pipe")).status().unwrap().success());
    let mut server = Running::start(folder.path(), "--save world --report pipe");
    fs::remove_file(folder.path().join("world")).unwrap();
    server.signal("INT");
    until(|| folder.path().join("world").exists());
    assert!(server.child.try_wait().unwrap().is_none());
    server.signal("INT");
    assert_eq!(server.child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_full_disk_leaves_no_key_behind() {
    let folder = tempfile::tempdir().unwrap();
    let no_room = ["sh", "-c", r#"trap "" XFSZ; ulimit -f 0; exec "$0" "$@""#];
    let output = under(&no_room, folder.path(), "--listen 127.0.0.1:0 --seconds 0 --key key").output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().starts_with("error: cannot write key"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
