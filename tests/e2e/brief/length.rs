//! The Markdown form fits a pull request.

use super::{assert_has, report};
use crate::support::{Workshop, scripted};

const GITHUB_CHARACTERS: usize = 65_536;

#[test]
fn a_huge_run_is_cut_and_says_so() {
    let worker = r#"fix; spoil
for n in $(seq 1500); do echo "$n " >"a-file-with-a-name-of-some-length-$n.txt"; done
answer "{\"summary\": \"It begins. $(yes '<&>' | head -n 9000 | tr -d '\n')\"}""#;
    let shop = Workshop::new(&format!(
        "[mandate]\nfix-rounds = 0\n{}",
        scripted("worker", worker)
    ));
    let run = shop.order(1)["run"].take();
    let markdown = report(&shop, "markdown");
    assert!(markdown.len() < GITHUB_CHARACTERS, "{}", markdown.len());
    assert_has(
        &markdown,
        &[
            "**failed**",
            "gate/regression",
            "It begins.",
            "more characters)",
            "Shortened for",
            &format!("`ringfence report {}` has all", run.as_str().unwrap()),
        ],
    );
    assert_eq!(
        markdown.matches("<details>").count(),
        markdown.matches("</details>").count()
    );
}

#[test]
fn many_runs_share_the_room() {
    let worker = "feature \"f$(cksum <\"$RINGFENCE_PROMPT\" | cut -d' ' -f1)\"; seq 900 | sed 's/$/ is a number/' >numbers.txt";
    let shop = Workshop::with_worker(worker);
    let orders = Vec::from_iter((0..6).map(|number| format!("o{number}.md")));
    for order in &orders {
        shop.write(order, format!("# Do {order}\n"));
    }
    shop.commit();
    for order in &orders {
        shop.ringfence(["run", order]).exits(0);
    }
    let one = shop.ringfence(["report", "o0", "--format=markdown"]).stdout;
    assert!(one.len() * 6 > GITHUB_CHARACTERS && !one.contains("Shortened"));
    let all = report(&shop, "markdown");
    assert!(all.len() < GITHUB_CHARACTERS, "{}", all.len());
    assert_eq!(all.matches("**Recommendation:**").count(), 6);
    assert_eq!(all.matches("Shortened for").count(), 6);
}
