//! Adopting ringfence in a repository that has findings.

use super::*;

#[test]
fn accepted_findings_stay_accepted_when_their_lines_and_files_move() {
    let repo = TestRepo::new();
    repo.write("a.txt", "old \nfine\n")
        .write("aux.txt", "")
        .write("b.env", format!("A={TOKEN}\n"));
    run(&repo, &["--update-baseline"])
        .exits(0)
        .says("accepts 3 findings");
    assert!(
        !String::from_utf8(repo.read("ringfence-baseline.json"))
            .unwrap()
            .contains(&TOKEN[5..])
    );
    assert_eq!(found(&repo, &["--no-baseline"]).len(), 3);

    repo.write("a.txt", "fine\n\n  old \n");
    fs::rename(repo.root().join("b.env"), repo.root().join("c.env")).unwrap();
    passes(&repo, &[]);

    repo.write("a.txt", "old \nnew \nold \n")
        .write("copy.txt", "old \n");
    let expected =
        ["a.txt:2", "a.txt:3", "copy.txt:1"].map(|it| format!("{it} text/trailing-whitespace"));
    assert_eq!(found(&repo, &[]), expected);
    assert_eq!(found(&repo, &["copy.txt"]), expected[2..]);
}

#[test]
fn a_baseline_is_read_as_saved_on_windows_and_refused_when_damaged() {
    let repo = TestRepo::new();
    repo.write("a.txt", "x");
    run(&repo, &["--update-baseline"]).exits(0);
    let text = String::from_utf8(repo.read("ringfence-baseline.json")).unwrap();
    repo.write(
        "ringfence-baseline.json",
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    );
    passes(&repo, &["a.txt"]);
    repo.write(
        "ringfence-baseline.json",
        text.replace("\"version\":1", "\"version\":2"),
    );
    run(&repo, &[]).exits(2).says("it has version 2");
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes);
    repo.write("ringfence-baseline.json", Vec::from_iter(utf16));
    run(&repo, &[]).exits(2).says("save it as UTF-8");
    repo.write("ringfence-baseline.json", &text[..40]);
    run(&repo, &[]).exits(2).says("--update-baseline");
    run(&repo, &["--update-baseline"]).exits(0);
    passes(&repo, &[]);
}
