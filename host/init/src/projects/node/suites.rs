//! The suites that a package's scripts run beside its usual one.

use super::script::{Call, Tool, call};
use super::{Member, preparation};
use crate::ci::Found;
use crate::shell::words;

/// Suites with such a word in their script's name seldom need anything outside.
const SELF_CONTAINED: [&str; 5] = ["unit", "browser", "component", "client", "server"];
/// Options whose value chooses tests.
const CHOOSING: [&str; 4] = ["--config", "-c", "--project", "--dir"];

pub(super) struct Suite<'a> {
    pub script: &'a str,
    /// Tells its command from the usual one.
    pub id: &'static str,
    pub start: (Vec<String>, Call),
    pub in_ci: Option<Found<'a>>,
    pub runs_in_a_jail: bool,
}

/// How a script starts each test tool, after the steps that make files for it.
pub(super) fn in_script(member: &Member, name: &str) -> Vec<(Vec<String>, Call)> {
    let (steps, hook) = (|name| member.package.steps(name), format!("pre{name}"));
    let steps = [steps(&hook), steps(name)].concat();
    let start = |(at, (_, step)): (usize, &(&str, &str))| {
        let call = call(step, member.bin())?;
        Some((preparation::among(member, &steps[..at]), call))
    };
    steps.iter().enumerate().filter_map(start).collect()
}

/// Those whose tests the `usual` call does not run. `own` is that one's script.
pub(super) fn beside<'a>(
    usual: &Call,
    own: Option<&'a str>,
    member: &Member<'a>,
    in_ci: &impl Fn(&str) -> Option<Found<'a>>,
) -> Vec<Suite<'a>> {
    let scripts = member
        .package
        .script_names()
        .filter(|it| it.starts_with("test"));
    let mut scripts = Vec::from_iter(own.into_iter().chain(scripts));
    scripts.sort_by_key(|it| (Some(*it) != own, in_ci(it).is_none()));
    let (mut known, mut suites) = (vec![choice(usual)], Vec::new());
    for script in scripts {
        for start in in_script(member, script) {
            let (tool, chosen) = choice(&start.1);
            let has_a_config = chosen
                .iter()
                .any(|it| it.contains("config") || it.ends_with(".json"));
            let is_covered = |(other, all): &(Tool, Vec<String>)| {
                *other == tool
                    && (*all == chosen
                        || !has_a_config && all.iter().all(|it| it.contains("config")))
            };
            if known.iter().any(is_covered) {
                continue;
            }
            let (in_ci, word) = (
                in_ci(script),
                SELF_CONTAINED.into_iter().find(|it| script.contains(it)),
            );
            // A workflow has a network and Docker, so its running them shows too little.
            let needs_more = ["e2e", "integ"]
                .iter()
                .any(|it| script.contains(it) || chosen.concat().contains(it))
                || in_ci.is_some_and(|it| it.secret().is_some() || it.job.uses_compose());
            let runs_in_a_jail =
                !needs_more && (Some(script) == own || word.is_some() && !chosen.is_empty());
            known.push((tool, chosen));
            suites.push(Suite {
                script,
                id: word.unwrap_or("more"),
                start,
                in_ci,
                runs_in_a_jail,
            });
        }
    }
    suites
}

/// The tool, and those of its arguments that choose tests.
fn choice(call: &Call) -> (Tool, Vec<String>) {
    let line = call.arguments.replace('=', " ");
    let words = words(&line);
    let chooses = |&(before, word): &(&str, &&str)| {
        let is_a_path =
            !before.starts_with('-') || word.contains(['/', '*']) && before != "--exclude";
        !word.starts_with('-') && (is_a_path || CHOOSING.contains(&before))
    };
    let pairs = [""].into_iter().chain(words.iter().copied()).zip(&words);
    (
        call.tool,
        pairs
            .filter(chooses)
            .map(|(_, word)| (*word).into())
            .collect(),
    )
}
