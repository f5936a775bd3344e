//! The demos, with no window.

use super::*;

#[test]
fn every_demo_moves() {
    let folder = Folder::new();
    let list = output_of(&mut folder.tilepipe(&["demo", "--list"]));
    assert_eq!(list.lines().count(), 7);
    for name in list.lines().map(|line| line.split(' ').next().unwrap()) {
        let draw = |frames| {
            let mut command = folder.tilepipe(&["demo", name, "--out", "a.png", "--size", "160x90"]);
            output_of(command.args(["--frames", frames]));
            folder.picture("a.png")
        };
        let picture = draw("2");
        assert!(picture.size == (160, 90) && picture.color_count() > 100, "{name} is blank");
        assert!(picture != draw("1"), "{name} stands still");
    }
}

/// If the pixels are meant to change, replace the table by the one that the failure prints.
#[test]
fn every_demo_keeps_its_hash_in_every_setting() {
    let expected = [
        ("showcase", 2215616215),
        ("raymarch", 1230297323),
        ("particles", 3069571536),
        ("triangles", 4239754205),
        ("planet", 3174380492),
        ("meadow", 487364241),
        ("paths", 406870110),
    ];
    for (threads, backend, debug) in [("1", "", ""), ("2", "", "plain"), ("7", "", "avx2"), ("2", "interpreter", "")] {
        let hash = |name| {
            let folder = Folder::new();
            let mut command = folder.tilepipe(&["demo", name, "--out", "a.png", "--size", "136x76", "--frames", "1"]);
            output_of(
                command.args(["--threads", threads]).env("TILEPIPE_BACKEND", backend).env("TILEPIPE_DEBUG", debug),
            );
            (name, crc32fast::hash(folder.picture("a.png").pixels.as_flattened()))
        };
        let found = std::thread::scope(|scope| {
            expected.map(|(name, _)| scope.spawn(move || hash(name))).map(|run| run.join().unwrap())
        });
        assert_eq!(found, expected, "{threads} threads, back end {backend:?}, debug {debug:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_it_says_where_the_picture_went() {
    let folder = Folder::new();
    assert!(output_of(&mut folder.tilepipe(&[])).ends_with("/tilepipe.png\n"));
    assert_eq!(folder.picture("tilepipe.png").size, (1280, 720));
}

#[test]
fn bad_options_are_named() {
    let folder = Folder::new();
    assert_fails(&mut folder.tilepipe(&["demo", "teapot"]), 2, "showcase");
    assert_fails(&mut folder.tilepipe(&["demo", "--size", "big"]), 2, "1280x720");
    assert_fails(&mut folder.tilepipe(&["demo", "--size", "99999x1"]), 1, "width is 99999");
    assert_fails(&mut folder.tilepipe(&["demo", "--threads", "0"]), 1, "1 to 1024 threads");
    assert_fails(&mut folder.tilepipe(&["demo", "--size", "8x8", "--out", "no/a.png"]), 1, "cannot write no/a.png");
}
