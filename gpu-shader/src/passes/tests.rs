//! Each file of `tests/passes` is named for a pass, and holds an input, a line of dashes and what the pass makes of it.
//! Lines that start with `#` say what it shows.

use super::PASSES;
use crate::ir::Function;
use std::path::Path;

const DIVIDER: &str = "---\n";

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
        let function = if pass.1 == "simplify" { function } else { super::simplify::simplify(&function) };
        let found =
            pass.apply(&function, true).unwrap_or_else(|| panic!("{path:?} gives its pass no work")).to_string();
        if std::env::var_os("TILEPIPE_TEST_REWRITE").is_some() {
            std::fs::write(&path, [head, DIVIDER, &found].concat()).unwrap();
        } else {
            assert_eq!(found, expected, "{path:?}");
        }
    }
}
