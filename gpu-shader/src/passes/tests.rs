//! Each file of `tests/passes` is named for a pass, and holds an input, a line of dashes and what the pass makes of it.
//! Lines that start with `#` say what it shows.

use super::PASSES;
use super::kernel::spaces::{Buffer, Map, reach};
use crate::ir::{Builder, Function};
use std::path::Path;

const DIVIDER: &str = "---\n";

/// The objects that the examples of a kernel's passes name: a variable of two words, and a buffer with the tag 0x10000000.
fn objects() -> Map {
    let mut map = Map { is_wide: true, variables: vec![8], ..Map::default() };
    map.add_buffer(&Builder::new(), Buffer { address: 0x1000_0000, element: 3, reach: reach::GLOBAL });
    map
}

#[test]
fn each_pass_gives_what_its_file_says() {
    let mut names = std::collections::BTreeSet::new();
    for pass in PASSES.iter().filter(|pass| names.insert(pass.1)) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/passes/{}.txt", pass.1));
        let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let (head, expected) = text.split_once(DIVIDER).unwrap_or_else(|| panic!("{path:?} has no divider"));
        let input: Vec<&str> = head.lines().filter(|line| !line.starts_with('#')).collect();
        let function: Function = input.join("\n").parse().unwrap_or_else(|why| panic!("{path:?}: {why}"));
        // Every later pass relies on the form that this one gives.
        let mut function = if pass.1 == "simplify" { function } else { super::simplify::simplify(&function) };
        function.storage.is_hot = true;
        let changed = pass.apply_to_kernel(&function, &objects()).unwrap();
        let found = changed.unwrap_or_else(|| panic!("{path:?} gives its pass no work")).to_string();
        if std::env::var_os("TILEPIPE_TEST_REWRITE").is_some() {
            std::fs::write(&path, [head, DIVIDER, &found].concat()).unwrap();
        } else {
            assert_eq!(found, expected, "{path:?}");
        }
    }
}
