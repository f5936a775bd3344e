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
    for (words, cause) in [
        ("demo teapot", "showcase"),
        ("dmeo", "neither a command nor a file"),
        ("--camera 0", "MODEL"),
        ("demo --size big", "1280x720"),
        ("demo --size 99999x1", "1 to 16384"),
        ("demo --size 0x0", "1 to 16384"),
        ("demo --threads 0", "1..=1024"),
        ("demo --frames 0", "--frames"),
        ("demo --time -1", "0 to 3600"),
        ("demo --time nan", "0 to 3600"),
        ("demo --orbit 0,91", "pitch"),
        ("demo --zoom 0", "above 0"),
        ("demo --out a.gif", ".png, .jpg or .webp"),
    ] {
        assert_fails(&mut folder.tilepipe(&Vec::from_iter(words.split(' '))), 2, cause);
    }
    // It must fail before it has drawn them all.
    let mut endless = folder.tilepipe(&["demo", "--frames", "4000000000", "--out", "no/a.png"]);
    assert_fails(&mut endless, 1, "cannot write no/a.png");
}

#[test]
fn a_long_render_logs_its_progress() {
    let folder = Folder::new();
    let mut command = folder.tilepipe(&["demo", "--frames", "4000000000", "--size", "8x8", "--out", "a.png"]);
    let mut child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let line = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap())).next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(line.unwrap().unwrap().contains(" of 4000000000 frames"));
}

#[test]
fn paths_is_converged_by_default() {
    let folder = Folder::new();
    let draw = |options: &[&str]| {
        output_of(folder.tilepipe(&["demo", "paths", "--size", "16x8", "--out", "a.png"]).args(options));
        folder.picture("a.png")
    };
    assert!(draw(&[]) == draw(&["--frames", "512"]));
}

#[test]
fn no_demo_is_black_at_either_end_of_the_zoom() {
    let folder = Folder::new();
    let list = output_of(&mut folder.tilepipe(&["demo", "--list"]));
    for name in list.lines().map(|line| line.split(' ').next().unwrap()) {
        for zoom in ["1e-9", "1e9"] {
            let mut command = folder.tilepipe(&["demo", name, "--out", "a.png", "--size", "64x36", "--frames", "1"]);
            output_of(command.args(["--zoom", zoom]));
            let bright =
                folder.picture("a.png").pixels.iter().filter(|pixel| pixel[..3].iter().any(|code| *code > 60)).count();
            assert!(bright > 30, "{name} has {bright} bright pixels at a zoom of {zoom}");
        }
    }
}
