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
