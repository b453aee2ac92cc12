//! `--connect`: a server and its clients as separate processes, over loopback.

use std::{fs, net::UdpSocket, path::Path};

use hemiola_tests::{Running, groveback, program, read_json};

use crate::{command_line::one_line_error, preset::save_table};

/// A server on a free port, and its address.
pub fn serve(folder: &Path, flags: &str) -> (Running, String) {
    let flags = format!("--listen 127.0.0.1:0 --scale 0.3 {flags}");
    let mut server = Running::start(program("groveback-server").args(flags.split_whitespace()).current_dir(folder));
    let address = server.wait_for("listening on ").replace("listening on ", "");
    (server, address)
}

#[cfg(unix)]
#[test]
fn two_clients_harvest_and_agree_with_their_server() {
    use std::{thread, time::Instant};

    use hemiola_tests::{number, report};

    let folder = tempfile::tempdir().unwrap();
    let (server, address) = serve(folder.path(), "--seed 5 --report server.json");
    let start = Instant::now();
    // The tour harvests after six and seven seconds.
    let play = || report(&mut groveback(&format!("--headless --connect {address} --target-fps 30 --frames 285")));
    let clients = thread::scope(|scope| [scope.spawn(play), scope.spawn(play)].map(|client| client.join().unwrap()));
    assert!(start.elapsed().as_secs() >= 9, "a connected client keeps real time");
    server.interrupt();
    assert!(server.finish().0.success());

    let server = read_json(&folder.path().join("server.json"));
    assert!(server["most_players"] == 2 && number(&server, "/changes") >= 2.0, "{server:#}");
    for client in clients {
        assert_eq!((&client["seed"], &client["net"]["resyncs"]), (&5.into(), &0.into()));
        let hash = &server["foliage_hashes"][client["net"]["server_tick"].to_string()];
        assert!(hash.is_string() && *hash == client["net"]["foliage_hash"], "{hash} and {}", client["net"]);
        assert!(number(&client, "/player/pack/wood") > 0.0 && number(&client, "/debris/spawned") > 0.0);
    }
}

#[test]
fn a_client_says_so_when_nothing_answers() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    let line = one_line_error(&mut groveback(&format!("--headless --connect {address}")), 1);
    assert!(line.contains(&format!("no answer from {address}")), "{line}");
}

#[test]
fn a_client_says_so_when_its_server_dies_and_still_reports() {
    let folder = tempfile::tempdir().unwrap();
    let (server, address) = serve(folder.path(), "--key key");
    let flags = format!("--headless --connect {address} --key key --name Ash --frames 4000000000 --report r.json");
    let mut client = Running::start(groveback(&flags).current_dir(&folder));
    client.wait_for("Joined the server");
    drop(server);
    let (status, said) = client.finish();
    assert!(status.code() == Some(1) && said.contains("error: lost the server"), "{status}: {said}");
    assert!(read_json(&folder.path().join("r.json"))["net"].is_object());
}

#[test]
fn another_preset_or_a_bad_key_file_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let (_server, address) = serve(folder.path(), "");
    save_table(&folder.path().join("grove.csv"), 10);
    fs::write(folder.path().join("key"), "secret").unwrap();
    let join = |flags: &str| {
        Running::start(groveback(&format!("--headless --connect {address} {flags}")).current_dir(&folder)).finish()
    };
    for (flags, hints) in [("--preset grove.csv", ["refused", "preset"]), ("--key key", ["key", "64 hexadecimal"])] {
        let (status, said) = join(flags);
        assert!(status.code() == Some(1) && hints.iter().all(|hint| said.contains(hint)), "{status}: {said}");
    }
}
