use ringfence_sdk::check::{Place, testing};

use super::Text;

/// Each finding's rule, and the text that it points at.
fn found(path: &str, text: &str) -> Vec<(String, String)> {
    let findings = testing::judge(&Text, [testing::file(path, text)]).findings;
    let pointed_at = |place| match place {
        Place::Bytes(span) => text[span.start as usize..span.end as usize].to_owned(),
        _ => panic!("every rule points at bytes"),
    };
    let pairs = findings
        .into_iter()
        .map(|it| (it.rule, pointed_at(it.place)));
    pairs.collect()
}

#[test]
fn each_fault_is_found_at_every_distance_from_the_start() {
    let faults = [
        ("x \t\n", "trailing-whitespace", " \t"),
        (" \n", "trailing-whitespace", " "),
        ("x", "final-newline", ""),
        ("x\r\n\n", "mixed-line-endings", "\r\n"),
        ("\r\n\n", "mixed-line-endings", "\r\n"),
        (
            "<<<<<<< a\n=======\n>>>>>>> b\n",
            "conflict-marker",
            "<<<<<<< a",
        ),
        (">>>>>>> b\n", "conflict-marker", ">>>>>>> b"),
        ("\u{202e}\n", "bidi-control", "\u{202e}"),
        ("\u{2066}\n", "bidi-control", "\u{2066}"),
    ];
    for (fault, rule, bytes) in faults {
        for distance in 0..70 {
            let text = "\n".repeat(distance) + fault;
            assert_eq!(
                found("a.txt", &text),
                [(rule.into(), bytes.into())],
                "{text:?}"
            );
        }
    }
}

#[test]
fn what_only_looks_like_a_fault_passes() {
    let files = [
        ("empty", ""),
        ("dos.txt", "one\r\ntwo\r\n"),
        ("break.MD", "one  \r\ntwo\r\n"),
        ("table.tsv", "a\tb\nc\t\n"),
        ("test.snap", "1 | \n"),
        ("title.rst", "Install\n=======\n"),
        ("doctest.py", ">>> 1\n>>>>>>>> 2\n  <<<<<<< x\n"),
        ("fix.patch", " \n+x \r\n\\ No newline"),
        (
            "patches/01",
            "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n \n-a\n+b\n",
        ),
        ("he.po", "\u{202b}x\u{202c}\n"),
        ("dots.txt", "so\u{2026} \u{2030}\n"),
        ("greet.ps1", "\u{feff}'gr\u{fc}ezi'\n"),
    ];
    for (path, text) in files {
        assert_eq!(found(path, text), [], "{path}");
    }
}

#[test]
fn the_last_line_gets_the_ending_of_the_others() {
    for ending in ["\n", "\r\n", "\r"] {
        let file = testing::file("a", format!("From a{ending}b"));
        let findings = testing::judge(&Text, [file]).findings;
        assert_eq!(findings[0].fix[0].replacement, ending.as_bytes());
    }
}

#[test]
fn markdown_is_spared_only_its_line_breaks() {
    let blanks: Vec<_> = found("a.md", "one \n  \ntwo\t\n")
        .into_iter()
        .map(|it| it.1)
        .collect();
    assert_eq!(blanks, [" ", "  ", "\t"]);
}

#[test]
fn a_byte_order_mark_hides_no_marker() {
    let rules: Vec<_> = found("a", "\u{feff}<<<<<<< a\n")
        .into_iter()
        .map(|it| it.0)
        .collect();
    assert_eq!(rules, ["bom", "conflict-marker"]);
}
