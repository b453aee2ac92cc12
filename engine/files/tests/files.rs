//! Text, saving and watching, on real files.

use std::path::PathBuf;
use std::{fs, io};

use hemiola_files::*;

#[test]
fn text_is_read_in_each_accepted_encoding_and_refused_in_the_others() {
    let (text, marked) = ("X\nÉpi", "\u{feff}X\nÉpi");
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
    let latin = text.chars().map(|letter| letter as u8).collect::<Vec<_>>();
    let wide = [text, marked].map(|text| [utf16(text, u16::to_le_bytes), utf16(text, u16::to_be_bytes)]);
    for bytes in wide.as_flattened().iter().chain([&latin]) {
        assert_eq!(decode(bytes, Accept::Any).unwrap(), text);
        assert!(decode(bytes, Accept::Utf8).unwrap_err().to_string().contains("not UTF-8"));
    }
    for accept in [Accept::Utf8, Accept::Any] {
        assert_eq!([text, marked].map(|text| decode(text.as_bytes(), accept).unwrap()), [text, text]);
    }
    assert_eq!(decode(&latin, Accept::Utf8).unwrap_err().line, 2);
    assert!(decode(&wide[1][0][..5], Accept::Any).unwrap_err().to_string().contains("truncated"));
}

#[test]
fn a_save_that_fails_leaves_the_earlier_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept");
    save(&path, b"old").unwrap();
    check_output(&path).unwrap();
    save_with(&path, |out| out.write_all(&[0; 100_000]).and(Err(io::Error::other("full")))).unwrap_err();
    create_secret(&path, b"new").unwrap_err();
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (b"old".to_vec(), 1));
    for (name, cause) in [("missing/out", "no folder"), ("new/", "names a folder"), (".", "names a folder")] {
        assert!(check_output(&folder.path().join(name)).unwrap_err().to_string().contains(cause), "{name}");
    }
}

#[test]
fn a_save_that_cannot_be_renamed_into_place_leaves_no_draft() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept");
    save_with(&path, |out| out.write_all(b"new").and(fs::create_dir(&path))).unwrap_err();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions_and_a_new_one_gets_the_usual() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let [path, usual] = ["saved", "usual"].map(|name| folder.path().join(name));
    let mode = |path: &PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    save(&path, b"old").and(fs::write(&usual, b"")).unwrap();
    assert_eq!(mode(&path), mode(&usual));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).and(save(&path, b"new")).unwrap();
    assert_eq!(mode(&path), 0o640);
}

#[test]
fn an_output_replaces_only_what_the_program_wrote_unless_forced() {
    let format = Format::new("a score", |head| head.starts_with(b"score"));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    let write = |force| Output::claim(&path, format, force)?.save(b"score 2");
    for earlier in ["", "score 1"] {
        fs::write(&path, earlier).and(write(false)).unwrap();
    }
    let claimed = Output::claim(&path, format, false).unwrap();
    fs::write(&path, "a novel").unwrap();
    for refusal in [write(false), claimed.save(b"score 3")].map(Result::unwrap_err) {
        assert_eq!(refusal.kind(), io::ErrorKind::AlreadyExists);
        assert!(refusal.to_string().contains("not a score") && refusal.to_string().contains("--force"));
    }
    assert_eq!(fs::read(&path).unwrap(), b"a novel");
    write(true).unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"score 2");
}

#[test]
fn a_sealed_file_is_the_programs_own_until_it_is_edited() {
    let folder = tempfile::tempdir().unwrap();
    let (path, format) = (folder.path().join("out"), Format::sealed("a table"));
    Output::claim(&path, format, false).unwrap().save(format!("X,{SEAL}\n15,\n").as_bytes()).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    let check = |text: &str| fs::write(&path, text).and_then(|()| format.check_own(&path));
    check(&text).and(check(&text.replace('\n', "\r\n"))).unwrap();
    assert!(check(&text.replace("15,", "16,")).unwrap_err().to_string().contains("edited"));
    assert!(check("X\n15\n").unwrap_err().to_string().contains("not a table"));
}

#[cfg(unix)]
#[test]
fn links_stay_links_and_pipes_stay_pipes() {
    let folder = tempfile::tempdir().unwrap();
    let [link, real, pipe, looped] = ["link", "real", "pipe", "loop"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink("real", &link).unwrap();
    for text in ["made", "replaced"] {
        save(&link, text.as_bytes()).unwrap();
        assert!(link.is_symlink() && fs::read_to_string(&real).unwrap() == text);
    }
    std::os::unix::fs::symlink("loop", &looped).unwrap();
    save(&looped, b"").unwrap_err();

    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    std::thread::scope(|scope| {
        scope.spawn(|| save(&pipe, b"through").unwrap());
        assert_eq!(fs::read(&pipe).unwrap(), b"through");
    });
    assert!(is_stream(&pipe));
}

#[test]
fn a_save_before_the_watch_starts_is_not_missed() {
    struct Note(PathBuf);
    impl Watched for Note {
        type Loaded = String;
        fn paths(&self) -> Vec<PathBuf> {
            vec![self.0.clone()]
        }
        fn reload(&mut self, _: &mut Stamps) -> Option<String> {
            fs::read_to_string(&self.0).ok()
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("note");
    let missing = Stamps::of([path.clone()]);
    save(&path, b"first").unwrap();
    let watch = Watch::start("note", Note(path.clone()), missing);
    let next = || (0..6000).find_map(|_| (std::thread::sleep(std::time::Duration::from_millis(10)), watch.poll()).1);
    assert_eq!(next().unwrap(), "first");
    save(&path, b"and second").unwrap();
    assert_eq!(next().unwrap(), "and second");
}
