//! A secret's value is never printed or cached.

use std::time::Duration;

use super::*;

#[test]
fn no_other_rule_shows_a_secret_whatever_is_turned_on() {
    let repo = TestRepo::new();
    repo.write("same.env", format!("A={TOKEN} \n"))
        .write("allowed.env", format!("A={TOKEN} # gitleaks:allow \n"))
        .write("quoted.md", format!("[link](docs/{TOKEN})\n"))
        .write("plain.txt", "harmless \n");
    std::thread::sleep(Duration::from_millis(40));
    let piece = &TOKEN[TOKEN.len() - 12..];
    for only in ["--only=text,references", "--no-baseline"] {
        let shown = annotated(&repo, &[only]).exits(1);
        let shown = shown
            .says("1 | harmless")
            .says("same.env:1:")
            .says("references/missing-file");
        assert!(!shown.to_string().contains(piece), "{shown}");
        for format in ["json", "sarif", "junit", "github"] {
            let output = run(&repo, &[only, "--format", format]).exits(1);
            assert!(!output.to_string().contains(piece), "{output}");
        }
        let cache = repo.read(".git/ringfence/checked/all");
        assert!(!String::from_utf8_lossy(&cache).contains(piece));
    }
}

#[test]
fn a_comment_that_allows_another_check_allows_no_secret() {
    let repo = TestRepo::new();
    repo.write("a.txt", format!("{TOKEN} ringfence:allow(text)\n"))
        .write("b.txt", format!("{TOKEN} ringfence:allow(text, secrets)\n"));
    let found = found(&repo, &[]);
    assert!(
        found.len() == 1 && found[0].starts_with("a.txt:1 secrets/"),
        "{found:?}"
    );
}

#[test]
fn running_out_of_fuel_is_told_in_full_even_where_secrets_cannot_be_sought() {
    let repo = TestRepo::new();
    // Each marker makes `secrets` look far ahead.
    repo.write("Dense_markers.txt", "ops_eyJ".repeat(20_000));
    run(&repo, &["--only=secrets"])
        .exits(3)
        .says("on Dense_markers.txt it ran out of fuel (limit 781004000)");
}

#[test]
fn a_secret_is_found_in_utf16_and_in_files_that_git_does_not_diff() {
    let repo = TestRepo::new();
    let text = format!("\u{feff}first\r\n{TOKEN}\r\n");
    repo.write(".gitattributes", "*.lock -diff\n*.dat binary\n");
    repo.write("a.lock", format!("{TOKEN}\n"))
        .write("b.dat", TOKEN);
    for (path, order) in [
        ("be.txt", u16::to_be_bytes as fn(u16) -> [u8; 2]),
        ("le.txt", u16::to_le_bytes),
    ] {
        repo.write(path, Vec::from_iter(text.encode_utf16().flat_map(order)));
    }
    let expected = ["a.lock:1", "b.dat:1", "be.txt:2", "le.txt:2"];
    assert_eq!(
        found(&repo, &[]),
        expected.map(|it| format!("{it} secrets/slack-token"))
    );
}
