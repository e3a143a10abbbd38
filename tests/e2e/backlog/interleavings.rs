//! Several processes at work on the same orders, one of which is killed.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::obedient;
use crate::support::{Workshop, trials};

#[test]
fn a_few_interleavings_lose_nothing() {
    interleave(0..5);
}

#[test]
#[ignore = "takes minutes"]
fn two_hundred_interleavings_lose_nothing() {
    interleave(5..5 + trials(200) as u64);
}

fn interleave(seeds: std::ops::Range<u64>) {
    let began = Instant::now();
    backlog().json("run ../orders --jobs 2").exits(0);
    let undisturbed = began.elapsed().min(Duration::from_secs(5));
    for seed in seeds {
        println!("seed {seed}");
        let shop = backlog();
        disturb(&shop, undisturbed, &mut fastrand::Rng::with_seed(seed));
        assert_whole(&shop);
    }
}

/// `b` needs `a`. `c` can go on only once it has the message of `a`, and clashes with it.
fn backlog() -> Workshop {
    let shop = obedient("[mandate]\nfix-rounds = 9");
    let message =
        r#"answer '{"messages": [{"to": "b", "text": "for b"}, {"to": "c", "text": "for c"}]}'"#;
    shop.task("a", "", &format!("feature a; echo a >list.txt; {message}")).task("b", "needs: a", "feature b").task(
        "c",
        "",
        r#"if test -e c.sh; then echo a c >list.txt; elif grep -qx 'for c' "$RINGFENCE_PROMPT"; then feature c; echo c >list.txt; else answer '{"outcome": "cannot"}'; fi"#,
    );
    shop
}

fn disturb(shop: &Workshop, undisturbed: Duration, random: &mut fastrand::Rng) {
    let mut children = vec![shop.spawn("run ../orders --jobs 2")];
    for _ in 0..3 {
        thread::sleep(undisturbed.mul_f64(random.f64() / 3.0));
        children.push(shop.spawn(
            [
                "resume a b c --jobs 3",
                "watch --once",
                "resume c",
                "send c note --id 1",
            ][random.usize(..4)],
        ));
    }
    let victim = if random.bool() {
        0
    } else {
        random.usize(..children.len())
    };
    children[victim].kill().unwrap();
    children
        .into_iter()
        .for_each(|child| drop(shop.wait(child)));

    let has_begun = shop.json("status").runs().len() == 3;
    shop.json(if has_begun {
        "resume a b c --jobs 2"
    } else {
        "run ../orders --jobs 2"
    })
    .exits(0);
}

fn assert_whole(shop: &Workshop) {
    let letters = shop.json("mail").json_lines();
    for order in ["a", "b", "c"] {
        let log = shop.json(&format!("log {order}")).exits(0).json_lines();
        let of = |name: &'static str| log.iter().filter(move |event| event["event"] == name);
        let delivered: Vec<&Value> = of("delivered")
            .flat_map(|event| event["messages"].as_array().unwrap())
            .collect();
        for letter in letters.iter().filter(|letter| letter["order"] == order) {
            let times = delivered
                .iter()
                .filter(|message| message["id"] == letter["id"])
                .count();
            assert_eq!(
                times,
                usize::from(letter["handled"].is_string()),
                "{letter}"
            );
            assert!(times == 1 || letter["from"] == "person", "{letter}");
        }
        let from_a = letters
            .iter()
            .filter(|letter| letter["text"] == format!("for {order}"));
        assert_eq!(from_a.count(), usize::from(order != "a"));

        // Two writers would each begin the same round and finish it.
        let run = shop.status_of(order);
        assert_eq!(run["rounds"], of("authored").count());
        assert_eq!(
            of("turn-began").next_back().unwrap()["assignment"]["round"],
            run["rounds"]
        );

        assert_eq!(
            of("committed").next_back().unwrap()["commit"],
            run["commit"]
        );
        let gated = of("gated").next_back().unwrap();
        assert_eq!(
            (&gated["report"]["verdict"], &gated["red_to_green"][0]["id"]),
            (&"pass".into(), &format!("sums::{order}").into())
        );
        assert_eq!(run["integration"]["verdict"], "pass");
    }
}
