//! Orders that start on the work of others.

use serde_json::json;

use super::obedient;
use crate::support::assert_fields;

#[test]
fn an_order_starts_on_the_proven_commit_of_its_need_with_a_handoff() {
    let shop = obedient("");
    let assumes = r#"answer '{"summary": "Made one.", "assumptions": [{"class": "naming", "chosen": "one.sh"}]}'"#;
    shop.task("one", "", &format!("feature one; {assumes}"))
        .task("also", "needs: One.md", "test -e one.sh && feature also");
    let runs = shop.json("run ../orders --jobs 2").exits(0).runs();

    let (one, also) = (&runs["one"], &runs["also"]);
    assert_eq!(
        shop.git([
            "rev-parse",
            &format!("{}^", also["commit"].as_str().unwrap())
        ]),
        one["commit"]
    );
    let handoff = &also["handoffs"][0];
    assert_fields(
        handoff,
        json!({"order": "one", "branch": one["branch"], "commit": one["commit"], "review": "nobody reviewed this commit"}),
    );
    assert!(handoff["path"].as_str().unwrap().ends_with("orders/one.md"));
    let prompt = &shop.prompts_of("also")[0];
    for told in [
        one["commit"].as_str().unwrap(),
        "Made one.",
        "Still owed: a look at assumption a1: one.sh",
    ] {
        assert!(prompt.contains(told), "{told}\n{prompt}");
    }

    shop.ringfence(["accept", "also"])
        .exits(2)
        .says("ringfence accept one also-");
    shop.ringfence(["accept", "also", "one"]).exits(0);
    assert_eq!(shop.git(["log", "--format=%s", "-2"]), "Do also\nDo one");
}

#[test]
fn the_dependants_of_a_failed_order_wait_and_the_rest_go_on() {
    let shop = obedient("[mandate]\nfix-rounds = 0");
    shop.task("bad", "", "spoil")
        .task("next", "needs: bad", "feature next")
        .task("last", "needs: [next]", "feature last")
        .task("free", "", "feature free");
    let output = shop.json("run ../orders --jobs 3").exits(1);
    assert_eq!(
        output.states(),
        "bad failed, free ready, last stopped, next stopped"
    );
    assert_fields(
        &output.runs()["next"],
        json!({"reason": "it needs `bad`, which is failed", "rounds": 0, "awaits": "needs", "owner": "needs"}),
    );
    shop.json("resume next").exits(4);
}

#[test]
fn several_needs_are_gated_together_before_their_dependant_starts() {
    let shop = obedient("");
    shop.task("one", "", "feature one")
        .task("two", "", "feature two")
        .task(
            "top",
            "needs: [one, two]",
            "test -e one.sh -a -e two.sh && feature top",
        );
    let output = shop.json("run ../orders --jobs 2").exits(0);
    let (gated, started) = (
        output
            .stderr
            .find("with the work of 2 runs, the gates pass"),
        output.stderr.find("[top] the worker starts"),
    );
    assert!(gated.unwrap() < started.unwrap(), "{output}");
}

#[test]
fn needs_that_clash_are_mended_before_their_dependant_starts() {
    let shop = obedient("");
    shop.task("one", "", "feature one; echo one >list.txt")
        .task(
            "two",
            "",
            "feature two; if round 1; then echo two; else echo one two; fi >list.txt",
        )
        .task(
            "zop",
            "needs: [one, two]",
            "grep -q 'one two' list.txt && feature zop",
        );
    let runs = shop.json("run ../orders --jobs 2").exits(0).runs();
    assert_eq!(
        (&runs["two"]["rounds"], &runs["zop"]["rounds"]),
        (&json!(2), &json!(1))
    );
    shop.ringfence(["accept", "zop", "two", "one"]).exits(0);
    assert_eq!(shop.read("list.txt"), b"one two\n");
}

#[test]
fn a_need_may_have_run_before_and_may_have_been_accepted() {
    let shop = obedient("");
    shop.task("one", "", "feature one")
        .task("two", "needs: one", "test -e one.sh && feature two")
        .task("three", "needs: one", "feature three");
    shop.json("run ../orders/one.md").exits(0);
    shop.write("moved.txt", "on\n").commit();
    shop.json("run ../orders/two.md").exits(0);
    shop.json("accept one").exits(0);
    let three = shop.json("run ../orders/three.md").exits(0).json();
    assert_eq!(
        shop.git([
            "rev-parse",
            &format!("{}^", three["commit"].as_str().unwrap())
        ]),
        shop.git(["rev-parse", "HEAD"])
    );
    shop.json("accept two three").exits(0);
}

#[test]
fn a_cycle_starts_nothing() {
    let shop = obedient("");
    shop.task("a", "needs: b", "")
        .task("b", "needs: c", "")
        .task("c", "needs: a", "")
        .task("free", "", "feature free");
    shop.json("run ../orders")
        .exits(2)
        .says("a needs b needs c needs a");
    assert_eq!(shop.json("status").stdout, "");
}

#[test]
fn an_unknown_need_and_a_doubled_id_are_named_and_the_rest_go_on() {
    let shop = obedient("");
    shop.task("free", "", "feature free")
        .task("lost", "needs: frea", "")
        .task("after", "needs: lost", "")
        .task("x", "id: same", "")
        .task("y", "id: Same", "true");
    shop.write(shop.outside("orders/README.md"), "No order.\n");
    shop.json("run ../orders/lost.md").exits(2);
    shop.json("run ../orders/x.md ../orders/y.md").exits(2);
    let output = shop
        .json("run ../orders ../orders/free.md")
        .exits(4)
        .says("`lost` needs `frea`, and there is no such order")
        .says("did you mean `free`?")
        .says("`after` needs `lost`, which did not start")
        .says("two orders have the id `same`")
        .says("orders/x.md and ")
        .says("orders/y.md");
    assert_eq!(output.states(), "free ready");
}

#[test]
fn a_detached_backlog_goes_on_and_tells_of_each_end_once() {
    let shop = obedient("[mandate]\nfix-rounds = 0");
    shop.task("one", "", "feature one")
        .task("two", "needs: one", "feature two")
        .task("bad", "", "spoil");
    let output = shop.ringfence([
        "run",
        "../orders",
        "--jobs=2",
        "--detach",
        "--format=json",
        "--notify=cat >>../told",
    ]);
    assert_eq!(output.runs().len(), 3);
    let told = || std::fs::read_to_string(shop.outside("told")).unwrap_or_default();
    crate::support::wait_until(|| told().contains(r#""order":"two""#));
    assert_eq!(told().lines().count(), 3);
    let listed = shop.json("status").json_lines();
    let folder = shop.outside("orders").display().to_string();
    for line in told().replace(&folder, "[TMP]/orders").lines() {
        assert!(
            listed.contains(&serde_json::from_str(line).unwrap()),
            "{line}\n{listed:?}"
        );
    }
    assert_eq!(
        shop.json("status").states(),
        "bad failed, one ready, two ready"
    );
}

#[test]
fn needs_that_clash_and_were_not_given_are_left_as_they_are() {
    let shop = obedient("");
    for id in ["one", "two"] {
        shop.task(id, "", &format!("feature {id}; echo {id} >list.txt"))
            .json(&format!("run ../orders/{id}.md"))
            .exits(0);
    }
    let top = shop
        .task("top", "needs: [one, two]", "feature top")
        .json("run ../orders/top.md")
        .exits(4)
        .json();
    assert_eq!(top["reason"], "`two` conflicts with the work under it");
    assert_eq!(shop.json("watch --once").exits(0).stdout, "");
    assert_eq!(
        shop.json("status").states(),
        "one ready, top stopped, two ready"
    );
}
