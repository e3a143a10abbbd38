//! The files that a check wants. Building an automaton takes longer than checking a few staged
//! files. So extensions and names do without, and other patterns get theirs when a path comes near.

use std::sync::OnceLock;

use bstr::ByteSlice;
use ringfence_config::Patterns;
use ringfence_repo::Listed;

/// A pattern is literal text up to the first of these.
const COMPLEX: [char; 3] = ['[', '{', '\\'];
/// These stand between its literal pieces.
const BREAKS: [char; 3] = ['*', '?', '/'];

#[derive(Default)]
pub(super) struct FilePatterns {
    everything: bool,
    /// Sorted.
    extensions: Vec<String>,
    /// Of files or folders, at any depth. Sorted.
    names: Vec<String>,
    others: Vec<String>,
    automaton: OnceLock<Patterns>,
}

impl FilePatterns {
    pub(super) fn validate(patterns: &[String]) -> Result<(), String> {
        let built = Patterns::try_from(Self::new(patterns).others);
        built.map(drop).map_err(|error| error.to_string())
    }

    /// The patterns must be valid.
    pub(super) fn new(patterns: &[String]) -> Self {
        let is_plain = |text: &str| !text.contains(COMPLEX) && !text.contains(BREAKS);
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
        let is_near = self.others.iter().any(|it| holds_the_pieces(path, it));
        is_near.then(|| self.automaton.get_or_init(build))
    }
}

/// It is never false if the pattern matches.
fn holds_the_pieces(path: &[u8], pattern: &str) -> bool {
    let simple = pattern.split(COMPLEX).next().unwrap_or_default();
    let mut pieces = simple.split(BREAKS).filter(|it| !matches!(*it, "" | "."));
    pieces.all(|piece| path.contains_str(piece))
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
                "a", "b", ".", "/", "./", "*", "**/", "?", "[ab]", "{a,b}", "\\a",
            ]);
            let automaton = Patterns::try_from(vec![pattern.clone()]).unwrap();
            for path in (0..30).map(|_| join(&["a", "b", "a.b", "a/b", "b/a"])) {
                let is_near = holds_the_pieces(path.as_bytes(), &pattern);
                assert!(is_near || !automaton.matches(&path), "{pattern} on {path}");
                matched += usize::from(automaton.matches(&path));
                ruled_out += usize::from(!is_near);
            }
        }
        assert!(matched > 500 && ruled_out > 500, "{matched} {ruled_out}");
    }
}
