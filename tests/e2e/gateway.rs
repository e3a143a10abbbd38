//! The gateway in a whole run: a real model's server, and what only a process of its own can show.

use serde_json::json;

use crate::support::llama::Llama;
use crate::support::server::{Reply, Server};
use crate::support::{Output, Workshop, assert_fields, calls, model_table};

const KEY: &str = "demo-key-Zq81LmWx04PbTn7cYh25KdRv96Gs";

/// The `loop` agent on the model that this table calls `main`, with one round.
fn workshop(table: &str) -> Workshop {
    let rest = "key-env = 'KEY'\n[roles.worker]\nmodel = 'main'\n[mandate]\nfix-rounds = 0\n";
    let shop = Workshop::new(&format!("{table}{rest}"));
    shop.ringfence(["trust", "key", "KEY"]).exits(0);
    shop
}

fn run(shop: &Workshop, env: &[(&str, &str)]) -> Output {
    let mut command = shop.binary();
    command.env("KEY", KEY).envs(env.iter().copied());
    shop.run(command.args(["run", "add.md", "--format=json"]))
}

#[test]
fn a_key_that_the_server_echoes_is_in_no_output_and_no_file() {
    let body = format!(r#"{{"error":{{"message":"Wrong key: {KEY}"}}}}"#);
    let echo = calls(
        KEY,
        "shell",
        json!({ "command": format!("echo {KEY} | tee key.txt") }),
    );
    let server = Server::giving([echo, Reply::new(401, "").chunked(&body, 9)]);
    let shop = workshop(&model_table("main", "m", &server.url));
    let ran = run(&shop, &[]).exits(3);
    let readers = [
        "log add",
        "log add --format=json",
        "status add --format=json",
        "report",
        "report --format=markdown",
        "report --format=html",
    ];
    let read = readers.map(|words| shop.ringfence(words.split(' ')).exits(0));
    for Output { stdout, stderr, .. } in read.into_iter().chain([ran]) {
        let all = (stdout + &stderr).replace('\\', "");
        assert!(
            all.contains("Wrong key: [key]") && !all.contains(&KEY[12..24]),
            "{all}"
        );
    }
    shop.run(shop.command("grep").args(["-r", KEY, ".", "../home"]))
        .exits(1);
}

#[test]
fn a_long_wait_keeps_other_processes_from_calling_until_a_person_resumes() {
    let limit = Reply::new(429, "{}").header("retry-after", "3000");
    let server = Server::giving([limit, calls("m", "finish", json!({"outcome": "cannot"}))]);
    let model = model_table("main", "m", &server.url);
    let shop = Workshop::new(&format!("[roles.worker]\nmodel = 'main'\n{model}"));
    shop.order(3);
    shop.json("run --request Another")
        .exits(3)
        .says("it is not called for another");
    assert_eq!(server.seen().len(), 1);
    shop.json("resume add").exits(4);
}

#[test]
fn a_model_on_loopback_is_not_called_through_a_proxy() {
    let [server, proxy] = [(); 2].map(|()| Server::giving([Reply::new(400, "{}")]));
    let shop = workshop(&model_table("main", "m", &server.url));
    run(
        &shop,
        &[("HTTP_PROXY", &proxy.url), ("ALL_PROXY", &proxy.url)],
    )
    .exits(3);
    assert_eq!((server.seen().len(), proxy.seen().len()), (1, 0));
}

#[test]
#[ignore = "needs llama-server"]
fn a_real_model_that_cannot_do_the_work_is_metered_and_fails() {
    // Left alone the model rambles up to any cap. Ending its turn after one word saves minutes.
    let llama = Llama::start(KEY, &["--reverse-prompt", " "]);
    for provider in ["openai-chat", "openai-responses", "anthropic"] {
        let table = model_table("main", "any-name", &llama.url);
        let shop = workshop(
            &table
                .replace("openai-chat", provider)
                .replace("= 500", "= 32"),
        );
        let run = run(&shop, &[]).exits(1).json();
        assert_fields(
            &run,
            json!({ "state": "failed", "verdict": "fail", "rounds": 1 }),
        );
        let calls = shop.events("called");
        assert!(!calls.is_empty() && calls.iter().all(|call| call["answered_by"] == "smollm2"));
        let output = calls
            .iter()
            .map(|call| call["usage"]["output"].as_u64().unwrap());
        assert_eq!(
            run["spent"]["output_tokens"],
            output.sum::<u64>(),
            "{provider}"
        );
        assert!(
            run["spent"]["input_tokens"].as_u64() > Some(100),
            "{provider}: {run}"
        );
    }
}
