//! `ringfence explain`, and the pages that are made from it.

use std::collections::BTreeMap;
use std::path::Path;

use super::*;

#[test]
fn a_rule_is_explained_by_either_name_even_outside_a_repository() {
    let repo = TestRepo::new();
    let explain = |name| {
        repo.run(
            repo.binary()
                .args(["explain", name])
                .current_dir(repo.home()),
        )
    };
    let doc = explain("text/bom")
        .exits(0)
        .says("## text/bom\n\nReports a UTF-8 byte order mark");
    assert_eq!(explain("bom").stdout, doc.stdout);
    explain("text/boom")
        .exits(2)
        .says("did you mean `text/bom`?");
}

#[test]
fn a_rule_that_belongs_to_no_check_is_explained_too() {
    let repo = TestRepo::new();
    for (rule, words) in [
        ("gate/regression", "`regression`"),
        ("bundle/waiver", "`bundle/waiver`"),
    ] {
        let output = repo.ringfence(["explain", rule]).exits(0).says(words);
        assert!(!output.stdout.contains("\n## "), "{output}");
    }
}

#[test]
fn the_rule_pages_are_current() {
    let repo = TestRepo::new();
    let mut index =
        String::from("# Rules\n\nThese pages are what `ringfence explain CHECK` prints.\n\n");
    let mut pages = BTreeMap::new();
    for line in repo.ringfence(["explain"]).exits(0).stdout.lines() {
        let (id, about) = line.trim_start_matches("- `").split_once('`').unwrap();
        index += &format!("- [`{id}`]({id}.md){about}\n");
        pages.insert(
            format!("{id}.md"),
            repo.ringfence(["explain", id]).exits(0).stdout,
        );
    }
    pages.insert("README.md".into(), index);

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/rules");
    if std::env::var_os("UPDATE_RULE_PAGES").is_some() {
        let _ = fs::remove_dir_all(&folder);
        for (name, page) in &pages {
            repo.write(folder.join(name), page);
        }
    }
    let advice = "run `UPDATE_RULE_PAGES=1 cargo test --test e2e rule_pages`";
    assert_eq!(
        fs::read_dir(&folder).unwrap().count(),
        pages.len(),
        "{advice}"
    );
    for (name, page) in pages {
        assert!(
            repo.read(folder.join(&name)) == page.as_bytes(),
            "{name} is stale: {advice}"
        );
    }
}
