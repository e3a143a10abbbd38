//! The files that a check wants. Building an automaton takes longer than checking a few staged
//! files. So extensions and names do without, and other patterns get theirs when a path comes near.

use std::sync::OnceLock;

use ringfence_config::Patterns;
use ringfence_repo::Listed;

#[derive(Default)]
pub(super) struct FilePatterns {
    everything: bool,
    /// Sorted.
    extensions: Vec<String>,
    /// Of files or folders, at any depth. Sorted.
    names: Vec<String>,
    others: Vec<String>,
    /// One for each of the others.
    clues: Vec<Clue>,
    automaton: OnceLock<Patterns>,
}

impl FilePatterns {
    pub(super) fn validate(patterns: &[String]) -> Result<(), String> {
        let built = Patterns::try_from(Self::new(patterns).others);
        built.map(drop).map_err(|error| error.to_string())
    }

    /// The patterns must be valid.
    pub(super) fn new(patterns: &[String]) -> Self {
        let is_plain = |text: &str| !text.contains(['*', '?', '[', '{', '\\', '/']);
        let mut sorted = Self::default();
        for pattern in patterns {
            match pattern.strip_prefix("*.") {
                Some(rest) if is_plain(rest) && !rest.contains('.') => {
                    sorted.extensions.push(rest.into());
                }
                _ if pattern == "*" => sorted.everything = true,
                _ if is_plain(pattern) => sorted.names.push(pattern.clone()),
                _ => sorted.others.push(pattern.clone()),
            }
        }
        sorted.extensions.sort();
        sorted.names.sort();
        sorted.clues = sorted.others.iter().map(|it| Clue::of(it)).collect();
        sorted
    }

    pub(super) fn is_everything(&self) -> bool {
        self.everything
    }

    pub(super) fn matches(&self, file: &Listed) -> bool {
        let has = |list: &[String], text: &[u8]| {
            list.binary_search_by(|it| it.as_bytes().cmp(text)).is_ok()
        };
        let extension = || file.path.rsplit(|&byte| byte == b'.').next();
        let mut names = file.path.split(|&byte| byte == b'/');
        self.everything
            || extension().is_some_and(|it| it.len() < file.path.len() && has(&self.extensions, it))
            || (!self.names.is_empty() && names.any(|name| has(&self.names, name)))
            || (self.automaton_for(&file.path)).is_some_and(|it| it.matches(file.os_path()))
    }

    fn automaton_for(&self, path: &[u8]) -> Option<&Patterns> {
        let build = || Patterns::try_from(self.others.clone()).expect("they were validated");
        let is_near = self.clues.iter().any(|clue| clue.is_in(path));
        is_near.then(|| self.automaton.get_or_init(build))
    }
}

/// Pieces of text that are in every path that a pattern matches, in some letter case.
struct Clue(Vec<Vec<u8>>);

impl Clue {
    fn of(pattern: &str) -> Self {
        let (mut plain, mut rest) = (Vec::new(), pattern.as_bytes());
        loop {
            rest = match rest {
                [b'[', letter, twin, b']', rest @ ..]
                    if letter.is_ascii_alphabetic() && letter.eq_ignore_ascii_case(twin) =>
                {
                    plain.push(*letter);
                    rest
                }
                [] | [b'[' | b'{' | b'\\', ..] => break,
                [byte, rest @ ..] => {
                    plain.push(*byte);
                    rest
                }
            };
        }
        let pieces = plain.split(|byte| b"*?/".contains(byte));
        Self(
            pieces
                .filter(|it| !matches!(it, [] | [b'.']))
                .map(Vec::from)
                .collect(),
        )
    }

    fn is_in(&self, path: &[u8]) -> bool {
        let holds = |piece: &Vec<u8>| {
            path.windows(piece.len())
                .any(|it| it.eq_ignore_ascii_case(piece))
        };
        self.0.iter().all(holds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_that_a_pattern_matches_is_ruled_out() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut join = |parts: &[&str]| {
            String::from_iter((0..random.usize(1..5)).map(|_| *random.choice(parts).unwrap()))
        };
        let (mut matched, mut ruled_out) = (0, 0);
        for _ in 0..300 {
            let pattern = join(&[
                "a", "b", ".", "/", "./", "*", "**/", "?", "[ab]", "[aA]", "{a,b}", "\\a",
            ]);
            let Ok(automaton) = Patterns::try_from(vec![pattern.clone()]) else {
                continue;
            };
            for path in (0..30).map(|_| join(&["a", "b", "a.b", "a/b", "b/A"])) {
                let is_near = Clue::of(&pattern).is_in(path.as_bytes());
                assert!(is_near || !automaton.matches(&path), "{pattern} on {path}");
                matched += usize::from(automaton.matches(&path));
                ruled_out += usize::from(!is_near);
            }
        }
        assert!(matched > 500 && ruled_out > 500, "{matched} {ruled_out}");
        assert!(!Clue::of("*.[pP][lL][aA][nN].md").is_in(b"docs/README.md"));
    }
}
