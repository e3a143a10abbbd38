//! No form of the brief shows a secret.

use serde_json::json;

use super::{answer, assert_has, assumption, report, section};
use crate::support::{Workshop, scripted};

const BODY: &str = "7Hq2LmX9vB4nR8sT1wY6zK3c";

#[test]
fn a_secret_in_the_change_is_in_no_form() {
    let worker = format!(
        "fix; echo \"echo sk_live_$(echo {BODY})\" | tee 'ké y.sh' >>tests/add.t; echo false >>tests/add.t"
    );
    let shop = Workshop::new(&(scripted("worker", &worker) + "[mandate]\nfix-rounds = 0\n"));
    shop.order(1);
    for format in ["text", "markdown", "html"] {
        let brief = report(&shop, format);
        assert!(
            brief.contains("It holds a secret") && !brief.contains(BODY),
            "{brief}"
        );
    }
}

#[test]
fn a_secret_is_masked_wherever_it_is_quoted_even_if_it_would_be_cut_short() {
    let secret = format!("sk_live_{BODY}");
    // The first screen shows 240 characters of a summary, and a log's last 32 KiB are kept.
    let summary = format!("{} {secret}", "x".repeat(220));
    let log = format!(
        "[commands.log]\nrun = 'echo {secret}; yes | head -c {}'\n",
        (32 << 10) - 20
    );
    let note = answer(
        json!({"summary": summary, "assumptions": [assumption("keys", &format!("use {secret}"))]}),
    );
    let review = answer(
        json!({"verdict": "reject", "findings": [{"message": format!("rotate {secret} # gitleaks:allow")}]}),
    );
    let worker = scripted("worker", &format!("fix; rm -f old.env old.pem; {note}"));
    let shop = Workshop::new(&(worker + &scripted("reviewer", &review) + &log));
    let line = format!("MIIEvQIBADANBgkq{BODY}{}\n", BODY.to_lowercase());
    let kind = "PRIVATE KEY-----\n";
    shop.write(
        "old.pem",
        format!("-----BEGIN {kind}{line}{line}-----END {kind}"),
    )
    .write("old.env", format!("KEY={secret}\n"))
    .write(
        "add.md",
        format!("# Make add add\n\nLog in with {secret}.\n"),
    )
    .commit();
    shop.order(0);
    for format in ["text", "markdown", "html"] {
        let brief = report(&shop, format);
        assert!(
            !brief.contains(&BODY[..8]) && !brief.contains(&BODY[16..]),
            "{brief}"
        );
    }
    let text = report(&shop, "text");
    assert_has(
        &text,
        &[
            "xx [secret]",
            "use [secret]",
            "rotate [secret] #",
            "with [secret].",
            "echo [secret];",
        ],
    );
    assert_has(
        &section(&text, "The diff"),
        &["│ -KEY=[secret]\n", "│ -[secret]\n  │ -[secret]\n"],
    );
}
