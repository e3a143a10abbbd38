//! Turns pre-commit's regular expressions into path patterns, where both match the same files.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Look};
use serde_json::Value;

/// An expression with more branches than this is not translated.
const MAX_BRANCHES: usize = 256;
/// A class such as `[ab]` becomes a branch for each member, up to this many.
const MAX_MEMBERS: usize = 10;

#[derive(Debug, Default)]
pub(super) struct Translation {
    pub patterns: Vec<String>,
    /// The branches that patterns cannot say, in outline.
    pub left_out: Vec<String>,
    /// It has a lone `.`, as in `setup.py`, which is read as its author meant it.
    pub has_bare_dot: bool,
}

#[derive(Clone, PartialEq)]
enum Piece {
    Start,
    End,
    /// Part of a glob.
    Glob(String),
    /// `.`
    Dot,
    /// `.*`
    Anything,
    /// `.+`
    Something,
    Inexpressible,
}

/// A regular expression, or prek's `{ glob = … }`.
pub(super) fn translate(exclude: &Value) -> Translation {
    match (exclude.as_str(), &exclude["glob"]) {
        (Some(expression), _) => from_expression(expression),
        (None, Value::Array(globs)) => from_globs(globs),
        (None, glob) => from_globs(std::slice::from_ref(glob)),
    }
}

fn from_globs(globs: &[Value]) -> Translation {
    let mut translation = Translation::default();
    for glob in globs.iter().filter_map(Value::as_str) {
        // There, unlike here, `*` crosses folders.
        let has_lone_star = glob.replace("**/*", "").replace("**", "").contains('*');
        if has_lone_star || globset::Glob::new(glob).is_err() {
            translation.left_out.push(glob.into());
        } else {
            translation.patterns.push(format!("/{glob}"));
        }
    }
    translation
}

fn from_expression(expression: &str) -> Translation {
    // The parser knows no look-arounds. A word boundary rules out the same branch.
    let parsable = ["(?!", "(?=", "(?<!", "(?<="]
        .iter()
        .fold(expression.to_owned(), |text, opening| {
            text.replace(opening, r"\b(?:")
        });
    let mut translation = Translation::default();
    let Ok(parsed) = ParserBuilder::new()
        .unicode(false)
        .utf8(false)
        .build()
        .parse(&parsable)
    else {
        translation.left_out.push(expression.into());
        return translation;
    };

    for branch in branches(&parsed) {
        let globs = globs(&branch);
        if globs.is_none() && !translation.left_out.contains(&outline(&branch)) {
            translation.left_out.push(outline(&branch));
        }
        translation.has_bare_dot |= globs.is_some() && branch.contains(&Piece::Dot);
        translation.patterns.extend(globs.into_iter().flatten());
    }
    translation
}

/// A branch as far as its first piece that is not plain text.
fn outline(branch: &[Piece]) -> String {
    let start = branch
        .iter()
        .skip_while(|piece| !matches!(piece, Piece::Glob(_) | Piece::Dot));
    let plain = start.map_while(|piece| match piece {
        Piece::Glob(text) => Some(&**text),
        Piece::Dot => Some("."),
        _ => None,
    });
    plain.chain(["…"]).collect()
}

/// Every sequence of pieces that the expression allows.
fn branches(expression: &Hir) -> Vec<Vec<Piece>> {
    let one = |piece| vec![vec![piece]];
    let found = match expression.kind() {
        HirKind::Empty => vec![Vec::new()],
        HirKind::Look(Look::Start) => one(Piece::Start),
        HirKind::Look(Look::End) => one(Piece::End),
        HirKind::Look(_) => one(Piece::Inexpressible),
        HirKind::Literal(text) => one(literal(&text.0)),
        HirKind::Class(class) => match members(class) {
            Some(all) if is_dot(&all) => one(Piece::Dot),
            Some(few) if few.len() <= MAX_MEMBERS => {
                few.iter().map(|&byte| vec![literal(&[byte])]).collect()
            }
            _ => one(Piece::Inexpressible),
        },
        HirKind::Capture(group) => branches(&group.sub),
        HirKind::Alternation(options) => options.iter().flat_map(branches).collect(),
        HirKind::Concat(parts) => {
            parts
                .iter()
                .map(branches)
                .fold(vec![Vec::new()], |heads, tails| {
                    let joined = heads
                        .iter()
                        .flat_map(|head| tails.iter().map(move |tail| [&head[..], tail].concat()));
                    joined.take(MAX_BRANCHES + 1).collect()
                })
        }
        HirKind::Repetition(repeat) => {
            let inner = branches(&repeat.sub);
            let is_any = inner == one(Piece::Dot);
            let is_in_name = is_any_but_a_slash(&repeat.sub);
            match (repeat.min, repeat.max) {
                (0, Some(1)) => [vec![Vec::new()], inner].concat(),
                (0, None) if is_any => one(Piece::Anything),
                (1, None) if is_any => one(Piece::Something),
                (0, None) if is_in_name => one(Piece::Glob("*".into())),
                (1, None) if is_in_name => one(Piece::Glob("?*".into())),
                _ => one(Piece::Inexpressible),
            }
        }
    };
    if found.len() > MAX_BRANCHES {
        one(Piece::Inexpressible)
    } else {
        found
    }
}

fn literal(bytes: &[u8]) -> Piece {
    let text = str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\\'));
    text.map_or(Piece::Inexpressible, |text| {
        Piece::Glob(globset::escape(text))
    })
}

/// None for a class that reaches beyond ASCII.
fn members(class: &Class) -> Option<Vec<u8>> {
    let bytes = match class {
        Class::Bytes(bytes) => bytes.clone(),
        Class::Unicode(letters) => letters.to_byte_class()?,
    };
    Some(
        bytes
            .iter()
            .flat_map(|range| range.start()..=range.end())
            .collect(),
    )
}

/// `.`, which leaves out only the ends of lines.
fn is_dot(members: &[u8]) -> bool {
    let has = |byte| members.contains(&byte);
    members.len() > 250 && has(b'/') && has(b'.') && !has(b'\n')
}

/// `[^/]`
fn is_any_but_a_slash(expression: &Hir) -> bool {
    let HirKind::Class(class) = expression.kind() else {
        return false;
    };
    members(class).is_some_and(|all| all.len() == 255 && !all.contains(&b'/'))
}

/// The patterns for one branch, if there are any that are exact.
fn globs(branch: &[Piece]) -> Option<Vec<String>> {
    // An expression matches anywhere in a path unless it says otherwise.
    let open =
        |anchor: Option<&Piece>, wanted| (anchor != Some(&wanted)).then_some(&Piece::Anything);
    let inner = branch.strip_prefix(&[Piece::Start]).unwrap_or(branch);
    let inner = inner.strip_suffix(&[Piece::End]).unwrap_or(inner);
    let pieces = open(branch.first(), Piece::Start)
        .into_iter()
        .chain(inner)
        .chain(open(branch.last(), Piece::End));
    // The stretches between one `.*` and the next.
    let mut parts = vec![String::from("/")];
    for piece in pieces {
        let part = parts.last_mut()?;
        match piece {
            Piece::Glob(text) => *part += text,
            Piece::Dot => part.push('.'),
            Piece::Anything | Piece::Something => {
                if *piece == Piece::Something {
                    // `?` is any letter but a slash, and there can be none after another.
                    part.ends_with('/').then(|| part.push('?'))?;
                }
                if !part.is_empty() {
                    parts.push(String::new());
                }
            }
            Piece::Start | Piece::End | Piece::Inexpressible => return None,
        }
    }
    // No file's path ends in a slash or has two in a row. This is also how `^$` matches nothing.
    if parts.last()?.ends_with('/') || parts.iter().any(|part| part.contains("//")) {
        return Some(Vec::new());
    }
    let (first, rest) = parts.split_first().filter(|(_, rest)| rest.len() <= 4)?;
    let bridged = rest.iter().fold(vec![first.clone()], |heads, tail| {
        heads.iter().flat_map(|head| bridge(head, tail)).collect()
    });
    Some(bridged.iter().map(|glob| tidy(glob)).collect())
}

/// The globs for `head.*tail`.
fn bridge(head: &str, tail: &str) -> Vec<String> {
    let star = |before: &str, after: &str| {
        format!(
            "{}*{}",
            before.trim_end_matches('*'),
            after.trim_start_matches('*')
        )
    };
    if head.ends_with('/') {
        vec![if tail.is_empty() {
            format!("{head}**")
        } else {
            star(&format!("{head}**/"), tail)
        }]
    } else if tail.is_empty() {
        // A pattern that matches a folder matches all below it.
        vec![star(head, "")]
    } else if tail.starts_with('/') {
        vec![star(head, &format!("/**{tail}"))]
    } else {
        vec![star(head, tail), star(head, "/**/") + &star("", tail)]
    }
}

/// Drops the start of a rooted glob where a pattern means the same without it.
fn tidy(glob: &str) -> String {
    match (glob.strip_prefix("/**/"), &glob[1..]) {
        (Some(name), _) if !name.contains('/') => name.into(),
        (_, path) if path.contains('/') && !path.starts_with("./") => path.into(),
        _ => glob.into(),
    }
}

#[cfg(test)]
mod tests {
    use regex_automata::meta::Regex;
    use regex_automata::util::syntax;
    use ringfence_config::Patterns;

    use super::*;

    #[test]
    fn usual_excludes_read_as_a_person_would_write_them() {
        let cases: [(&str, &[&str]); 7] = [
            ("^vendor/", &["vendor/**"]),
            (r"\.(snap|svg)$", &["*.snap", "*.svg"]),
            (r"^docs/.*\.md$", &["docs/**/*.md"]),
            (r"^README\.md$", &["/README.md"]),
            (
                "(?x)^(\n  a/[^/]*\\.ya?ml | # why\n  b/.*\n)$",
                &["a/*.yml", "a/*.yaml", "b/**"],
            ),
            ("^setup.py$", &["/setup.py"]),
            ("^$", &[]),
        ];
        for (expression, expected) in cases {
            let translation = translate(&expression.into());
            assert_eq!(
                (translation.left_out.is_empty(), &translation.patterns[..]),
                (
                    true,
                    &expected
                        .iter()
                        .map(|&it| it.into())
                        .collect::<Vec<String>>()[..]
                )
            );
        }
    }

    #[test]
    fn what_is_not_exact_is_left_out() {
        for expression in ["^(?!src/)", r"^v\d+/", "^a(b)*$", "("] {
            let translation = translate(&expression.into());
            assert!(
                !translation.left_out.is_empty() && translation.patterns.is_empty(),
                "{expression}"
            );
        }
        let partly = translate(&r"^a/|^b/(?!c|d)".into());
        assert_eq!(
            (partly.left_out, partly.patterns),
            (vec!["b/…".into()], vec!["a/**".into()])
        );
    }

    #[test]
    fn a_whole_translation_matches_what_its_expression_does() {
        let pieces = [
            "a", "b", "/", r"\.x", ".*", ".+", "[^/]*", "[^/]+", "(a|b/)", "a?", "(^|/)", "[ab]",
        ];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let mut pick = |from: &[&'static str], most| {
                (0..random.usize(1..=most))
                    .map(|_| from[random.usize(..from.len())])
                    .collect::<Vec<_>>()
            };
            let expression = [pick(&["", "^"], 1), pick(&pieces, 4), pick(&["", "$"], 1)]
                .concat()
                .concat();
            let translation = translate(&expression.as_str().into());
            let patterns = Patterns::try_from(translation.patterns).unwrap();
            let bytewise = syntax::Config::new().unicode(false).utf8(false);
            let regex = Regex::builder()
                .syntax(bytewise)
                .build(&expression)
                .unwrap();
            for _ in 0..50 {
                let path = pick(&["a", "b", "ab", "ba", "a.x", "c"], 4).join("/");
                // A pattern covers all below a folder that it matches.
                let ends = path
                    .match_indices('/')
                    .map(|(at, _)| at)
                    .chain([path.len()]);
                let covered = ends.into_iter().any(|end| regex.is_match(&path[..end]));
                let found = patterns.matches(&path);
                assert!(
                    found == covered || !found && !translation.left_out.is_empty(),
                    "{expression} as {:?} on {path}",
                    patterns.written()
                );
            }
        }
    }
}
