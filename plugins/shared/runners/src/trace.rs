//! Finds in a stack trace the place where the project's own code crashed.

use crate::{extension, holds_any};

/// What the paths of installed libraries and of a language's own code hold.
const FOREIGN: [&str; 9] = [
    "site-packages/",
    "dist-packages/",
    "/lib/python",
    "node_modules/",
    "node:",
    "/pkg/mod/",
    "/src/runtime/",
    "/src/testing/",
    "<",
];

/// The `PATH:LINE` of each frame outside the libraries, in the order of the text.
pub fn places(trace: &str) -> impl DoubleEndedIterator<Item = String> {
    let places = trace.lines().filter_map(place);
    places.filter(|place| !holds_any(place, &FOREIGN))
}

fn place(line: &str) -> Option<String> {
    if let Some(rest) = line.trim_start().strip_prefix("File \"") {
        let (path, rest) = rest.split_once("\", line ")?;
        return Some(format!("{path}:{}", rest.split(',').next()?));
    }
    let words = line.split(|it: char| it.is_whitespace() || "()".contains(it));
    words.rev().find_map(|word| {
        let mut parts = word.trim_start_matches("file://").split(':');
        let (path, number) = (parts.next()?, parts.next()?);
        let is_a_file = extension(path).starts_with(char::is_alphabetic);
        (is_a_file && number.parse::<u32>().is_ok()).then(|| format!("{path}:{number}"))
    })
}

/// The path of a `PATH:LINE`.
pub fn path_of(place: &str) -> &str {
    place.rsplit_once(':').map_or(place, |(path, _)| path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_read_in_each_languages_form_less_the_libraries() {
        let trace = "TypeError: no host at 127.0.0.1:80\n\
            m.py:7: in f\n\
            /usr/lib/python3.11/json/decoder.py:337: in decode\n  \
            File \"/work/a b.py\", line 3, in g\n    \
            at slug (file:///work/src/slug.js:2:16)\n    \
            at Test.run (node:internal/test_runner/test:796:25)\n \
            ❯ total src/sum.ts:3:9\n\t\
            /work/pkg/a.go:12 +0x1d\n";
        let expected = [
            "m.py:7",
            "/work/a b.py:3",
            "/work/src/slug.js:2",
            "src/sum.ts:3",
            "/work/pkg/a.go:12",
        ];
        assert_eq!(Vec::from_iter(places(trace)), expected);
    }
}
