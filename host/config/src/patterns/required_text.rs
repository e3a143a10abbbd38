//! Rules out most paths for a pattern without compiling it.

/// Pieces of text that are in every path that a pattern matches, in some letter case.
#[derive(Clone, Debug)]
pub(super) struct RequiredText(Vec<Vec<u8>>);

impl RequiredText {
    pub(super) fn of(pattern: &str) -> Self {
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

    pub(super) fn is_in(&self, path: &[u8]) -> bool {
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
    use crate::Patterns;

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
                let lazy = Patterns::lazy(vec![pattern.clone()]);
                assert_eq!(
                    lazy.matches(&path),
                    automaton.matches(&path),
                    "{pattern} on {path}"
                );
                let is_near = RequiredText::of(&pattern).is_in(path.as_bytes());
                assert!(is_near || !automaton.matches(&path), "{pattern} on {path}");
                matched += usize::from(automaton.matches(&path));
                ruled_out += usize::from(!is_near);
            }
        }
        assert!(matched > 500 && ruled_out > 500, "{matched} {ruled_out}");
        assert!(!RequiredText::of("*.[pP][lL][aA][nN].md").is_in(b"docs/README.md"));
    }
}
