//! Keeps the manual's tables of models and modes whole, and their tests real.

use std::collections::BTreeSet;

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs");

#[test]
fn every_model_mode_and_gather_is_listed_with_a_test_that_exists() {
    let page = std::fs::read_to_string(format!("{DOCS}/shader-model.md")).unwrap();
    let count = |section: &str| {
        let mut names = BTreeSet::new();
        for row in section.lines().filter(|line| line.starts_with("| `")) {
            let cells: Vec<_> = row.trim_matches(['|', ' ']).split(" | ").collect();
            names.extend(cells[0].split(", "));
            for link in cells[2].split(", ") {
                let (test, file) = link.trim_matches(['[', ')']).split_once("](").unwrap();
                let source = std::fs::read_to_string(format!("{DOCS}/{file}")).unwrap();
                assert!(source.contains(&format!("fn {test}()")), "{file} has no test {test}");
            }
        }
        names.len()
    };
    assert_eq!(page.split("\n## ").skip(1).map(count).collect::<Vec<_>>(), [15, 67, 6]);
}
