//! Picks the findings that a report lists, where there are too many to read or to store.

use std::collections::{BTreeMap, HashMap};

use crate::Finding;

/// The most findings of all checks together that a report lists.
const LISTED: usize = 1000;
/// Bytes of their paths, rules and messages.
const LISTED_BYTES: usize = 256 << 10;
/// This many of each rule are taken before more of any other, so that no rule hides the rest.
const FIRST_OF_A_RULE: usize = 10;

/// What is left of some findings.
pub(crate) struct Shortened {
    /// In the order in which they came. The last of a rule says how many more it has.
    pub(crate) listed: Vec<Finding>,
    /// By check id, how many are left out.
    pub(crate) omitted: BTreeMap<String, usize>,
}

/// Each finding comes with the number of findings that it stands for.
///
/// Errors go before warnings, and a file's first finding of a rule before any file's second. A
/// check that has an error always keeps one.
pub(crate) fn shorten(all: Vec<(Finding, usize)>) -> Shortened {
    let is_listed = choose(&all);
    let (mut listed, mut by_rule) = (Vec::new(), BTreeMap::<String, usize>::new());
    let mut omitted = BTreeMap::<String, usize>::new();
    for ((finding, count), is_listed) in all.into_iter().zip(is_listed) {
        if is_listed {
            listed.push(finding);
        } else {
            *omitted.entry(finding.check().into()).or_default() += count;
            *by_rule.entry(finding.rule).or_default() += count;
        }
    }
    for finding in listed.iter_mut().rev() {
        if let Some(more) = by_rule.remove(&finding.rule) {
            finding.message += &format!(" ({more} more findings of this rule are not listed)");
        }
    }
    Shortened { listed, omitted }
}

fn choose(all: &[(Finding, usize)]) -> Vec<bool> {
    let finding = |at: usize| &all[at].0;
    let kind = |at: usize| (&finding(at).rule, finding(at).severity as u8);
    let mut order = Vec::from_iter(0..all.len());
    let in_file = ranks(&order, |at| (kind(at), &finding(at).path));
    order.sort_by_key(|&at| in_file[at]);
    let in_rule = ranks(&order, kind);
    order.sort_by_key(|&at| (in_rule[at] >= FIRST_OF_A_RULE, kind(at).1, in_rule[at]));
    let in_check = ranks(&order, |at| finding(at).check());
    let (mut is_listed, mut bytes) = (vec![false; all.len()], 0);
    for (place, at) in order.into_iter().enumerate() {
        let it = finding(at);
        bytes += it.path.len() + it.rule.len() + it.message.len();
        is_listed[at] = (place < LISTED && bytes <= LISTED_BYTES) || in_check[at] == 0;
    }
    is_listed
}

/// For each finding, how many with the same key come before it in this order.
fn ranks<K: Eq + std::hash::Hash>(order: &[usize], key: impl Fn(usize) -> K) -> Vec<usize> {
    let (mut ranks, mut seen) = (vec![0; order.len()], HashMap::<K, usize>::new());
    for &at in order {
        let count = seen.entry(key(at)).or_default();
        ranks[at] = *count;
        *count += 1;
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Severity::{self, Error, Note, Warning};

    fn many(count: usize, severity: Severity, rule: &str, path: &str) -> Vec<(Finding, usize)> {
        vec![(Finding::new(severity, rule, path, "said"), 1); count]
    }

    #[test]
    fn a_short_list_is_left_as_it_is() {
        let all = many(LISTED, Error, "a/b", "x");
        let short = shorten(all.clone());
        assert!(short.omitted.is_empty());
        assert!(short.listed.iter().eq(all.iter().map(|it| &it.0)));
    }

    #[test]
    fn no_flood_hides_an_error_a_rule_or_a_file() {
        let all = [
            many(5000, Warning, "a/noise", "a"),
            many(5000, Error, "b/flood", "b"),
            many(1, Error, "b/flood", "c"),
            many(1, Note, "b/aside", "d"),
            many(1, Error, "a/noise", "e"),
        ];
        let Shortened { listed, omitted } = shorten(all.concat());
        let in_file = |path| listed.iter().filter(|it| it.path == path).count();
        assert_eq!(["a", "b", "c", "d", "e"].map(in_file), [10, 987, 1, 1, 1]);
        assert_eq!((omitted["a"], omitted["b"]), (4990, 4013));
        let last = &listed[997].message;
        assert_eq!(
            last,
            "said (4013 more findings of this rule are not listed)"
        );
    }

    #[test]
    fn long_messages_are_bounded_and_each_check_keeps_its_error() {
        let long = |at| Finding::error(format!("a/rule-{at}"), "a", "x".repeat(2000));
        let mut all = Vec::from_iter((0..500).map(|at| (long(at), 1)));
        all.extend(many(1, Error, "z/last", "z"));
        let Shortened { listed, omitted } = shorten(all);
        assert!(listed.len() < 140 && listed.len() + omitted["a"] == 501);
        assert_eq!(listed.last().unwrap().rule, "z/last");
    }
}
