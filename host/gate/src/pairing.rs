//! Tells which result of one run is which of another, although ids may repeat or differ on every run.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use crate::suite::{Suite, TestResult};

/// The tests of a run whose ids hold a random value, a time or an address.
#[derive(Default)]
pub(crate) struct Unstable {
    keys: HashSet<String>,
    /// The words of their ids that stay the same.
    words: HashSet<String>,
}

impl Unstable {
    /// Those of `first`, as a second run of the same tests shows them.
    pub(crate) fn between(first: &Suite, second: &Suite) -> Self {
        let (gone, new) = (only_in(first, second), only_in(second, first));
        if new.is_empty() {
            return Self::default();
        }
        // A value from a small pool may come up twice by chance, so one unstable case marks all.
        let tests: HashSet<_> = gone.iter().map(|it| it.id_without_case()).collect();
        let views = first
            .iter()
            .filter(|it| tests.contains(it.id_without_case()));
        let new_words: HashSet<_> = new.iter().flat_map(|it| words(it)).collect();
        let kept = gone.iter().flat_map(|it| words(it));
        Self {
            keys: views.map(|it| it.key.clone()).collect(),
            words: (kept.filter(|word| new_words.contains(word)))
                .map(String::from)
                .collect(),
        }
    }

    /// Whether two runs differ as they would if some ids were unstable.
    pub(crate) fn is_suspected(first: &Suite, second: &Suite) -> bool {
        !only_in(first, second).is_empty() && !only_in(second, first).is_empty()
    }
}

/// The single tests of one run whose ids the other lacks.
fn only_in<'a>(suite: &'a Suite, other: &Suite) -> Vec<&'a TestResult> {
    let ids: HashSet<_> = other.iter().map(|it| &it.test.id).collect();
    let is_alone = |it: &&TestResult| !it.test.whole_file && !ids.contains(&it.test.id);
    suite.iter().filter(is_alone).collect()
}

/// The words of an id that hold no digit.
fn words(result: &TestResult) -> impl Iterator<Item = &str> {
    let words = result.test.id.split(|it: char| !it.is_alphanumeric());
    words.filter(|word| !word.is_empty() && !word.contains(char::is_numeric))
}

/// Each result of `suite`, with its twin in `reference` if it has one.
pub(crate) fn pairs<'a>(
    suite: &'a Suite,
    reference: &'a Suite,
    unstable: &Unstable,
) -> Vec<(&'a TestResult, Option<&'a TestResult>)> {
    let mut open = Unpaired {
        ours: suite.iter().collect(),
        theirs: reference.iter().collect(),
        pairs: Vec::new(),
    };
    open.pair_by(|it| (&it.test.id, &it.suite, &it.test.file));
    open.pair_by(|it| &it.test.id);
    open.theirs.retain(|it| unstable.keys.contains(&it.key));
    open.pair_by(|it| (it.id_without_case(), it.test.whole_file));
    open.pair_by(|it| {
        let kept = words(it).filter(|word| unstable.words.contains(*word));
        (Vec::from_iter(kept), &it.test.file, it.test.whole_file)
    });
    let paired = open.pairs.into_iter().map(|(it, twin)| (it, Some(twin)));
    open.ours.sort_by_key(|it| it.position);
    let single = open.ours.into_iter().map(|it| (it, None));
    paired.chain(single).collect()
}

/// The results that have no twin yet, and the pairs so far.
#[derive(Default)]
struct Unpaired<'a> {
    ours: Vec<&'a TestResult>,
    theirs: Vec<&'a TestResult>,
    pairs: Vec<(&'a TestResult, &'a TestResult)>,
}

impl<'a> Unpaired<'a> {
    /// Pairs results that have the same `mark`.
    fn pair_by<M: Hash + Eq>(&mut self, mark: impl Fn(&'a TestResult) -> M) {
        let mut groups = HashMap::<M, Self>::new();
        for it in self.ours.drain(..) {
            groups.entry(mark(it)).or_default().ours.push(it);
        }
        for it in self.theirs.drain(..) {
            groups.entry(mark(it)).or_default().theirs.push(it);
        }
        for mut group in groups.into_values() {
            group.pair_same_ids();
            self.ours.extend(group.ours);
            self.theirs.extend(group.theirs);
            self.pairs.extend(group.pairs);
        }
    }

    /// Their order tells them apart, unless some came or went. Then only their outcomes do, and a
    /// failure is an old one only if it says the same.
    fn pair_same_ids(&mut self) {
        self.ours.sort_by_key(|it| it.position);
        self.theirs.sort_by_key(|it| it.position);
        if self.ours.len() == self.theirs.len() {
            let in_order = self.ours.drain(..).zip(self.theirs.drain(..));
            return self.pairs.extend(in_order);
        }
        let outcome = |it: &'a TestResult| (it.ran(), it.failed().then_some(&it.test.message));
        self.pair_in_order(outcome, outcome);
        self.pair_in_order(|_| true, |theirs| !theirs.failed());
        self.pair_in_order(|ours| ours.failed(), |_| false);
    }

    /// Gives each of ours the first of theirs whose mark is equal.
    fn pair_in_order<M: Hash + Eq>(
        &mut self,
        ours: impl Fn(&'a TestResult) -> M,
        theirs: impl Fn(&'a TestResult) -> M,
    ) {
        let mut queues = HashMap::<M, VecDeque<_>>::new();
        for it in self.theirs.drain(..) {
            queues.entry(theirs(it)).or_default().push_back(it);
        }
        self.ours.retain(|it| {
            let twin = queues.get_mut(&ours(it)).and_then(VecDeque::pop_front);
            self.pairs.extend(twin.map(|twin| (*it, twin)));
            twin.is_none()
        });
        self.theirs.extend(queues.into_values().flatten());
        self.theirs.sort_by_key(|it| it.position);
    }
}

#[cfg(test)]
mod tests {
    use ringfence_runtime::runner::{Outcome, Test};

    use super::*;

    /// Each is `ID`, `ID@SUITE`, or either with `!MESSAGE` if it fails.
    fn suite(results: &[impl AsRef<str>]) -> Suite {
        let test = |result: &str| {
            let (id, message) = result.split_once('!').unzip();
            let id = id.unwrap_or(result);
            Test {
                id: format!("t::{}", id.replace('@', "\tsuite: ")),
                name: id.split(['[', '@']).next().unwrap().into(),
                file: String::new(),
                whole_file: false,
                outcome: message.map_or(Outcome::Passed, |_| Outcome::Failed),
                message: message.unwrap_or_default().into(),
            }
        };
        Suite::new(results.iter().map(|it| test(it.as_ref())).collect())
    }

    /// How many tests fail that did not, and how many are gone.
    fn regressions(base: &Suite, now: &Suite, unstable: &Unstable) -> (usize, usize) {
        let now = now.aligned(base, unstable);
        (
            now.failing().filter(|it| !base.fails(it)).count(),
            base.iter().filter(|it| !now.has(it)).count(),
        )
    }

    #[test]
    fn mending_one_namesake_does_not_pay_for_breaking_another() {
        let views: [(&[&str], &[&str], _); 7] = [
            (&["a@x!no", "a@y"], &["a@x", "a@y!no"], (1, 0)),
            (&["a@x!no", "a@y"], &["a@y!no", "a@x"], (1, 0)),
            (&["a@x!no", "a@y"], &["a@y", "a@x!no"], (0, 0)),
            (&["a@x!no"], &["a@x", "a@y!no"], (1, 0)),
            (&["a!no", "a"], &["a", "a!no"], (1, 0)),
            (&["a!no", "a"], &["a", "a!other", "a"], (1, 0)),
            (&["a!no", "a"], &["a", "a!no", "a"], (0, 0)),
        ];
        for (base, now, expected) in views {
            let found = regressions(&suite(base), &suite(now), &Unstable::default());
            assert_eq!(found, expected, "{base:?} and {now:?}");
        }
    }

    #[test]
    fn only_an_id_that_differs_on_the_base_too_may_differ() {
        let base = suite(&["p[9f]", "p[c1]!no", "keeps 1a", "q[1]"]);
        let again = suite(&["p[77]", "p[ab]!no", "keeps e0", "q[1]"]);
        let unstable = Unstable::between(&base, &again);
        let views: [(&[&str], _); 5] = [
            (&["p[01]", "p[02]!no", "keeps ff", "q[1]"], (0, 0)),
            (&["p[01]!no", "p[02]", "keeps ff", "q[1]"], (1, 0)),
            (&["p[02]!no", "keeps ff", "q[1]"], (0, 1)),
            (&["p[01]", "p[02]!no", "adds 2", "q[1]"], (0, 1)),
            (&["p[01]", "p[02]!no", "keeps ff", "q[2]"], (0, 1)),
        ];
        for (now, expected) in views {
            assert_eq!(
                regressions(&base, &suite(now), &unstable),
                expected,
                "{now:?}"
            );
        }
    }

    #[test]
    fn no_result_is_lost_and_one_more_failure_always_shows() {
        let mut random = fastrand::Rng::with_seed(14);
        let mut any = || {
            let pieces: [&[&str]; 3] = [&["a", "b[1]", "b[2]"], &["", "@x"], &["", "!1", "!2"]];
            let count = random.usize(..8);
            let result = |_| pieces.map(|it| it[random.usize(..it.len())]).concat();
            suite(&Vec::from_iter((0..count).map(result)))
        };
        for _ in 0..2000 {
            let (base, now, again) = (any(), any(), any());
            let unstable = Unstable::between(&base, &again);
            let aligned = now.aligned(&base, &unstable);
            assert_eq!(aligned.iter().count(), now.iter().count());
            assert_eq!(regressions(&base, &base, &unstable), (0, 0));
            let more = now.failing().count().saturating_sub(base.failing().count());
            assert!(regressions(&base, &now, &unstable).0 >= more);
        }
    }
}
