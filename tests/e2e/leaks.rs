//! No secret and no control character gets from any source to any output.

use serde_json::json;

use crate::support::server::Server;
use crate::support::{Output, Workshop, model_table, scripted};

/// The part of a token, and of a `pass-env` value, that must never show.
const TOKEN: &str = "7Hq2LmX9vB4nR8sT1wY6zK3c";
const VALUE: &str = "Zq81LmWx04Pb";

fn token() -> String {
    format!("sk_live_{TOKEN}")
}

/// Runs ringfence with a value that XML and JSON both have to escape.
fn with_value(shop: &Workshop, words: &[&str]) -> Output {
    let value = format!("a<{VALUE}&\"b");
    shop.run(shop.binary().args(words).env("LICENCE", value))
}

#[track_caller]
fn assert_clean(text: &str) {
    let active = ["\x1b", "\u{202e}", "\\u001b"];
    for leak in [TOKEN, VALUE].into_iter().chain(active) {
        assert!(!text.contains(leak), "{leak:?} in {text}");
    }
}

/// A project with a command that puts `$LICENCE` in its output, JUnit and SARIF once `add` is mended.
fn leaky_project(more: &str) -> Workshop {
    let command = "[commands.leak]\nrun = 'sh tests/leak.sh'\npass-env = ['LICENCE']\n\
        reports = { junit = 'leak.xml', sarif = 'leak.sarif' }\n";
    let script = r#"echo "$LICENCE"
xml=$(printf %s "$LICENCE" | sed 's/&/\&amp;/g; s/</\&lt;/g; s/"/\&quot;/g')
json=$(printf %s "$LICENCE" | sed 's/"/\\"/g')
if grep -qF '$1 + $2' sums.sh; then
    failure="<failure message=\"refused $xml &#x202e;\"/>"
    result='{"ruleId": "r", "level": "error", "message": {"text": "saw '$json' \u001b[2J"}}'
fi
echo "<testsuite><testcase classname=\"leak\" name=\"t[$xml]\">$failure</testcase></testsuite>" >"$RINGFENCE_OUT/leak.xml"
printf '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "x"}}, "results": [%s]}]}' "$result" >"$RINGFENCE_OUT/leak.sarif"
[ -z "$failure" ]
"#;
    let shop = Workshop::new(&format!("{command}{more}"));
    shop.write("tests/leak.sh", script).commit();
    shop.ringfence(["trust", "command", "leak"]).exits(0);
    shop
}

/// All that shows the run of `add`.
fn every_view(shop: &Workshop) -> String {
    let views = [
        "status",
        "status --format json",
        "log add",
        "log add --format json",
        "mail",
        "report add",
        "report add --format markdown",
        "report add --format html",
    ];
    let shown = views.map(|view| shop.ringfence(view.split(' ')).stdout);
    shown.concat() + &shop.prompts().concat() + &shop.git(["log", "--all", "--format=%B"])
}

#[test]
fn a_passed_value_in_a_report_is_in_no_output_of_the_gate_and_no_file() {
    let shop = leaky_project("");
    shop.run(
        shop.command("sed")
            .args(["-i", "s/$1 - $2/$1 + $2/", "sums.sh"]),
    );
    for format in ["text", "json", "github", "sarif", "junit"] {
        let gate = with_value(&shop, &["gate", "--format", format]).exits(1);
        assert_clean(&(gate.stdout.clone() + &gate.stderr));
        gate.says("refused ").says("saw ");
    }
    let mut search = shop.command("grep");
    shop.run(search.args(["-r", VALUE, ".git/ringfence/baselines"]))
        .exits(1);
}

#[test]
fn a_passed_value_in_a_report_reaches_no_prompt_and_no_export() {
    let shop = leaky_project(&(scripted("worker", "fix") + "[mandate]\nfix-rounds = 1\n"));
    let notified = shop.outside("notified");
    let notify = format!("cat >>{}", notified.display());
    let run = with_value(&shop, &["run", "add.md", "--notify", &notify]).exits(1);
    assert_clean(&(run.stdout + &run.stderr + &std::fs::read_to_string(notified).unwrap()));
    assert_clean(&every_view(&shop));
    assert!(shop.prompts()[1].contains("refused [secret]"));
    shop.ringfence(["replay", "add"]).exits(0);
    let file = shop.outside("run.tar.gz");
    with_value(&shop, &["export", "add", "-o", file.to_str().unwrap()]).exits(0);
    assert_clean(
        &shop
            .run(shop.command("gzip").arg("-dc").arg(file))
            .stdout
            .replace(['\x1b', '\u{202e}'], "")
            .replace("\\u001b", ""),
    );
}

#[test]
fn a_token_in_anyones_words_reaches_no_commit_and_the_run_replays() {
    let words = format!("use {} \x1b[2J\u{202e}", token());
    let assumption = json!({"class": "naming", "chosen": words});
    let mail = json!({"to": "person", "text": words});
    let answer = json!({"summary": words, "assumptions": [assumption], "messages": [mail]});
    let review = json!({"verdict": "approve", "findings": [{"message": words}]});
    let shop = Workshop::new(
        &(scripted("worker", "fix; cp answer.json $RINGFENCE_OUT")
            + &scripted("reviewer", "cp review.json $RINGFENCE_OUT/answer.json")),
    );
    shop.write("answer.json", answer.to_string())
        .write("review.json", review.to_string())
        .write("add.md", format!("# Add, and {words}\n\n{words}\n"))
        .commit();
    assert_clean(&shop.order(0).to_string());
    assert_clean(
        &shop
            .ringfence(["send", "add", &words, "--format=json"])
            .exits(0)
            .stdout,
    );
    shop.ringfence(["rework", "add", &words]).exits(0);
    shop.ringfence(["accept", "add", "--risk", &words]).exits(0);

    let message = shop.git(["log", "-1", "--format=%B"]);
    assert_eq!(message.matches("use [secret]").count(), 3, "{message}");
    assert_clean(&every_view(&shop));
    assert_clean(&shop.json("verify HEAD~..HEAD").stdout);
    shop.ringfence(["replay", "add"]).exits(0);
    for acted in shop.events("acted") {
        let digest = acted["result"].as_str().unwrap();
        let shown = shop
            .ringfence(["log", "add", "--artifact", digest])
            .exits(0);
        assert!(!shown.stdout.contains(TOKEN), "{}", shown.stdout);
    }

    shop.ringfence(["export", "add"])
        .exits(1)
        .says("--artifact")
        .says("--allow-secrets");
    shop.ringfence(["export", "add", "--allow-secrets"])
        .exits(0);
}

#[test]
fn an_export_names_the_file_that_holds_a_secret_and_writes_nothing() {
    let worker = scripted(
        "worker",
        &format!("fix; echo sk_live_$(echo {TOKEN}) >pay.env"),
    );
    let shop = Workshop::new(&(worker + "[mandate]\nfix-rounds = 0\n"));
    shop.order(1);
    let refused = shop
        .ringfence(["export", "add", "-o", "run.tar.gz"])
        .exits(1);
    assert_clean(&refused.says("the file pay.env").stderr);
    assert!(!shop.root().join("run.tar.gz").exists());
}

#[test]
fn a_variable_is_no_key_until_it_is_trusted() {
    let server = Server::giving([]);
    let model = model_table("main", "some-model", &server.url);
    let shop = Workshop::new(&format!(
        "{model}key-env = 'LICENCE'\n[roles.worker]\nmodel = 'main'\n"
    ));
    for (words, exit) in [(&["run", "add.md"][..], 2), (&["doctor"], 1)] {
        with_value(&shop, words)
            .exits(exit)
            .says("`ringfence trust key LICENCE`");
    }
    assert!(server.seen().is_empty());
    shop.ringfence(["trust", "key", "$LICENCE"]).exits(2);
}

#[test]
fn a_formatter_cannot_commit_a_field_of_a_passed_value() {
    let formatter = "[commands.format]\nfix = true\npass-env = ['LOGIN']\nrun = 'sh format.sh'\n";
    let shop = Workshop::new(&format!("{formatter}{}", scripted("worker", "fix")));
    shop.write(
        "format.sh",
        "! grep -qF + sums.sh || echo \"# $(echo $LOGIN | cut -c14-24)\" >>sums.sh\n",
    )
    .commit();
    shop.ringfence(["trust", "command", "format"]).exits(0);
    let mut command = shop.binary();
    command.env("LOGIN", r#"{"password":"Tr0ub4dor3x"}"#);
    let run = shop.run(command.args(["run", "add.md", "--format=json"]));
    let run = run.exits(1).says("gate/unformatted").json();
    assert!(!shop.file_in(&run, "sums.sh").contains("Tr0ub4dor3x"));
}
