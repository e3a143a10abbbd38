//! The host's trace, each run's log file, and the report of a panic.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::run::models::served_by;
use crate::support::server::{Reply, Server};
use crate::support::{Output, Workshop, calls};

fn with_env(shop: &Workshop, words: &str, variables: &[(&str, &str)]) -> Output {
    let variables = variables.iter().copied();
    shop.run(shop.binary().args(words.split(' ')).envs(variables))
}

fn log_of(shop: &Workshop, run: &Value) -> PathBuf {
    let name = run["run"].as_str().unwrap();
    shop.root().join(format!(".git/ringfence/logs/{name}.log"))
}

#[test]
fn the_variable_names_a_level_for_standard_error() {
    let shop = Workshop::new("");
    let check = |level| with_env(&shop, "check --format=json", &[("RINGFENCE_LOG", level)]);
    let (quiet, traced) = (check("").exits(0), check("debug").exits(0));
    assert_eq!(traced.json()["verdict"], "pass");
    assert_eq!((quiet.stderr + &check("warn").stderr).trim(), "");
    let has_level = |line: &str| ["DEBUG", "INFO"].contains(&line.split(' ').nth(1).unwrap());
    assert!(traced.stderr.lines().all(has_level), "{traced}");
    traced.says(" DEBUG command{name=check}");
    let refused = check("loud").exits(2).says("RINGFENCE_LOG is `loud`");
    assert_eq!(refused.says("debug").json()["verdict"], "inconclusive");
}

#[test]
fn a_run_that_fails_names_its_log_and_gc_removes_that_once_it_is_decided() {
    let shop = Workshop::with_worker("spoil");
    let output = shop.json("run add.md").exits(1);
    let log = log_of(&shop, &output.json());
    assert!(!output.stderr.contains("DEBUG"), "{output}");
    output.says(&format!("logs/{}", log.file_name().unwrap().display()));
    let text = String::from_utf8(shop.read(&log)).unwrap();
    for part in ["turn{", "gate{}: job{name=test", "fails its gates"] {
        assert!(text.contains(part), "no {part} in {text}");
    }
    shop.ringfence(["gc"]).exits(0);
    assert!(log.exists());
    shop.json("reject add").exits(0);
    shop.ringfence(["gc"]).exits(0);
    assert!(!log.exists());
}

#[test]
fn no_key_passed_value_or_token_is_in_the_trace_or_the_log() {
    let [key, value, token] = [
        "Zq81LmWx04PbTn7c",
        "Kd3Rv96GsJf3aUe5",
        "7Hq2LmX9vB4nR8sT1wY6zK3c",
    ];
    let all = format!("<{key} {value} sk_live_{token}>");
    // The name of a job reaches the trace as it stands in the configuration.
    let command = format!("[commands.'{all}']\nrun = 'echo $LICENCE'\npass-env = ['LICENCE']\n");
    let replies = [
        Reply::new(503, json!({"error": {"message": all}})).header("retry-after", "0"),
        calls("m", "shell", json!({"command": format!("echo '{all}'")})),
        calls("m", "finish", json!({"outcome": "done", "summary": all})),
    ];
    let server = Server::giving(replies);
    let more = format!("key-env = 'MINE'\n[mandate]\nfix-rounds = 0\n{command}");
    let shop = served_by(&server.url, &more);
    shop.ringfence(["trust", "key", "MINE"]).exits(0);
    shop.ringfence(["trust", "command", &all]).exits(0);
    let variables = [
        ("RINGFENCE_LOG", "trace"),
        ("MINE", key),
        ("LICENCE", value),
    ];
    let output = with_env(&shop, "run add.md --format=json", &variables).exits(1);
    let log = String::from_utf8(shop.read(log_of(&shop, &output.json()))).unwrap();
    let trace = output.stderr.lines().filter(|line| line.starts_with("20"));
    for text in [log, Vec::from_iter(trace).join("\n")] {
        assert!(text.contains("call{model=fast}"), "{text}");
        assert!(text.contains("lock{"), "{text}");
        assert!(text.contains("name=<[secret] [secret] [secret]>"), "{text}");
        for secret in [key, value, token, "authorization"] {
            assert!(!text.contains(secret), "{secret} in {text}");
        }
    }
}

#[test]
fn a_panic_is_owned_up_to_and_is_no_pass() {
    let shop = Workshop::with_worker("fix");
    shop.write("new.txt", "new\n");
    // No thread can start with such a stack.
    let variables = [
        ("RUST_MIN_STACK", "1000000000000000000"),
        ("RINGFENCE_LOG", "error"),
    ];
    let output = with_env(&shop, "gate --format=json", &variables).exits(3);
    let error = &output.json()["errors"][0];
    assert!(error["cause"].as_str().unwrap().contains("panicked at"));
    (output.says("a fault of ringfence").says("ringfence resume")).says(" ERROR ");
}
