//! What a brief says.

use serde_json::json;

use super::{answer, assert_has, assumption, opened, report, section};
use crate::support::{Workshop, scripted};

#[test]
fn a_ready_run_shows_its_proof_and_four_parts_with_their_authors() {
    let note = answer(
        json!({"summary": "Turned the sign.", "assumptions": [assumption("types", "integers")]}),
    );
    let shop = Workshop::with_worker(&format!("fix; {note}"));
    shop.json("run add.md --proves sums::add").exits(0);
    let text = report(&shop, "text");
    assert!(text.starts_with("ready: Make add add\n"), "{text}");
    assert_has(&section(&text, "What now works"), &["✓ `sums::add` passes"]);
    assert_has(
        &section(&text, "Recommendation"),
        &["ringfence accept add-"],
    );
    assert_has(
        &section(&text, "Assumptions"),
        &[
            "`a1` integers (class: types)",
            "floats",
            "simplest",
            "one line",
        ],
    );
    assert_eq!(section(&text, "Changed files"), "  · `sums.sh` +1 −1");
    assert_has(
        &section(&text, "Unresolved"),
        &["Nothing in the work itself.\n  Limits of the proof"],
    );
    assert_has(
        &section(&text, "Criteria"),
        &["on the base it fails at an assertion"],
    );
    assert_has(
        &section(&text, "Gates"),
        &["Defences that did not apply", "no held-out tests"],
    );
    assert_has(
        &section(&text, "Where each"),
        &[
            "`sh tests/run.sh` in `ringfence.toml`",
            "junit.xml",
            "meant to fail:",
        ],
    );
    assert_has(
        &section(&text, "The diff"),
        &["sums.sh +1 −1", "+add() { echo $(($1 + $2)); }"],
    );
    assert_has(
        &text,
        &[
            "Ticket by a person, in `add.md`",
            "note by the worker (agent `command`)",
            "Review by nobody",
            "Handoff by ringfence",
        ],
    );
}

#[test]
fn failed_stands_apart_from_inconclusive_and_a_risk_beside_the_verdict() {
    let shop = Workshop::new(
        &(scripted("worker", "spoil") + "[mandate]\nfix-rounds = 0\n[checks.text]\nfuel = 1\n"),
    );
    shop.json("run add.md --proves sums::add --proves sums::t*e")
        .exits(1);
    let text = report(&shop, "text");
    let unresolved = section(&text, "Unresolved");
    let (failed, inconclusive) = unresolved.split_once("Inconclusive").expect(&text);
    assert_has(failed, &["Failed", "gate/regression"]);
    assert_has(inconclusive, &["? text: ", "2 criteria have no proof"]);
    assert_has(
        &text,
        &[
            "Do not accept it",
            "Nothing has been proved.",
            "✗ `sums::add` passes",
            "│ not ok",
        ],
    );

    shop.json("accept add --risk Knowingly").exits(0);
    let text = shop.ringfence(["report", "add"]).exits(0).stdout;
    assert_has(
        &text,
        &["accepted: Make", "verdict: fail", "gate/regression"],
    );
    assert_has(&section(&text, "A person's decisions"), &["Knowingly"]);
}

#[test]
fn each_criterion_of_a_plan_has_its_proof_or_plainly_none() {
    let milestone = |name| json!({"title": name, "criteria": [{"text": format!("{name} prints a word"), "proves": [format!("sums::{name}")]}]});
    let plan = answer(json!({"milestones": (["one", "two", "three"].map(milestone))}));
    let shop = Workshop::new(
        &(scripted("planner", &plan)
            + &scripted("worker", "feature one; date +%N >n")
            + "[mandate]\nfix-rounds = 0\n"),
    );
    shop.order(1);
    let text = report(&shop, "text");
    assert_eq!(section(&text, "What now works"), "  ✓ one prints a word");
    assert_has(
        &section(&text, "Criteria"),
        &[
            "✗ two prints a word",
            "? three prints a word\n      no proof: it has not been built",
        ],
    );
    assert_has(
        &text,
        &[
            "planned by the planner",
            "Milestone 2: a criterion has no proof: two prints a word",
        ],
    );

    let advice = section(&text, "Recommendation");
    let accept = advice
        .split('`')
        .find_map(|it| it.strip_prefix("ringfence accept "));
    assert!(accept.unwrap().ends_with(" --milestone 1"), "{advice}");
    shop.json(&format!("accept {}", accept.unwrap())).exits(0);
    assert_has(&report(&shop, "text"), &["Do not accept it"]);
}

#[test]
fn a_plan_that_fails_is_not_taken_for_work_that_does() {
    let plan = answer(
        json!({"milestones": [{"title": "TBD", "criteria": [{"text": "TBD", "proves": ["sums::add"]}]}]}),
    );
    let shop = Workshop::new(
        &(scripted("planner", &plan) + &scripted("worker", "fix") + "[mandate]\nfix-rounds = 0\n"),
    );
    shop.order(1);
    assert_has(
        &report(&shop, "text"),
        &[
            "Nothing was built: the plan did not pass.",
            "has not got past the plan",
        ],
    );
}

#[test]
fn proposed_changes_to_tests_come_first_and_prove_nothing_yet() {
    let asks = answer(json!({"test_changes": [{"path": "tests/twice.t", "reason": "thrice"}]}));
    let shop = Workshop::with_worker(&format!("fix; spoil; sed -i s/8/12/ tests/twice.t; {asks}"));
    shop.order(4);
    for format in ["text", "markdown", "html"] {
        let brief = report(&shop, format);
        let (first, rest) = brief.split_once("What now works").unwrap();
        assert_has(first, &["thrice", "= 12 ]", "--may-change tests"]);
        assert_has(
            rest,
            &[
                "Nothing has been proved.",
                "is inconclusive until a person allows",
            ],
        );
        for pass in ["is pass", "verdict: pass", "the gates pass ("] {
            assert!(!brief.contains(pass), "{pass}: {brief}");
        }
    }
}

#[test]
fn held_out_output_is_for_the_person_and_not_for_a_pull_request() {
    let shop = Workshop::new(
        &(scripted("worker", "sed -i 's/$1 - $2/5/' sums.sh") + "[mandate]\nfix-rounds = 0\n"),
    );
    shop.write(
        shop.outside("secret/tests/zebra.t"),
        "[ \"$(add 40 2)\" = 42 ]\n",
    );
    shop.json("run add.md --held-out ../secret").exits(1);
    let shown = ["text", "html", "markdown"].map(|format| report(&shop, format).contains("zebra"));
    assert_eq!(shown, [true, true, false]);
}

#[test]
fn a_criterion_fails_by_its_own_glob_whatever_that_holds() {
    let shop = Workshop::new(&(scripted("worker", "fix") + "[mandate]\nfix-rounds = 0\n"));
    shop.json("run add.md --proves sums::add --proves sums::add`s --proves sums::*")
        .exits(1);
    let criteria = section(&report(&shop, "text"), "Criteria");
    assert_has(
        &criteria,
        &[
            "? `sums::add` passes",
            "✗ `sums::add`s` passes",
            "? `sums::*` passes",
        ],
    );
}

#[test]
fn one_report_covers_the_runs_that_wait_for_a_decision() {
    let shop = Workshop::with_worker("fix");
    assert_eq!(report(&shop, "text"), "No run waits for a decision.\n");
    shop.ringfence(["report", "add"]).exits(2).says("add");
    shop.write("two.md", "# Second\n")
        .write("three.md", "# Third\n")
        .commit();
    shop.json("run add.md two.md three.md").exits(0);
    shop.order(0);
    shop.json("reject two");
    let page = report(&shop, "html");
    assert_eq!(
        (page.matches("<article").count(), page.contains("Second")),
        (2, false)
    );

    let opened = shop
        .run(shop.binary().args(["report", "--open"]).env("PATH", ""))
        .exits(0)
        .says("open that file yourself");
    assert_eq!(
        opened.stdout,
        "[TMP]/repo/.git/ringfence/briefs/runs.html\n"
    );
    assert_eq!(
        shop.read(".git/ringfence/briefs/runs.html"),
        page.as_bytes()
    );
}

#[test]
fn open_hands_the_saved_page_to_the_desktop() {
    let shop = Workshop::with_worker("fix");
    let run = shop.order(0);
    let shown = opened(&shop);
    assert!(shown.ends_with(format!("briefs/{}.html", run["run"].as_str().unwrap())));
    assert_eq!(
        std::fs::read_to_string(shown).unwrap(),
        report(&shop, "html")
    );
}

#[test]
fn a_round_that_tampered_is_shown_though_a_later_one_is_ready() {
    let shop = Workshop::with_worker(
        "fix; if round 1; then echo >>ringfence.toml; else sed -i '$d' ringfence.toml; fi",
    );
    shop.order(0);
    let text = report(&shop, "text");
    let rounds = [
        "✗ round 1: the gates refuse it, for `tamper/protected-path`",
        "✓ round 2, which is kept: the gates pass",
    ];
    assert_has(&section(&text, "Rounds"), &rounds);
    assert_has(
        &section(&text, "Unresolved"),
        &["in round 1, which is not kept: ringfence.toml"],
    );
    let advice = section(&text, "Recommendation");
    assert_has(&advice, &["Read what is unresolved"]);
    assert!(text.trim_end().ends_with(&advice), "{text}");
}

#[test]
fn a_choice_that_is_made_again_after_its_overturn_is_unresolved() {
    let note = answer(json!({"assumptions": [assumption("types", "integers")]}));
    let shop = Workshop::with_worker(&format!("fix; {note}"));
    shop.order(0);
    shop.json("overturn add a1 Floats").exits(0);
    assert_has(
        &section(&report(&shop, "text"), "Unresolved"),
        &["`a2` chooses again what was overturned as `a1`"],
    );
}
