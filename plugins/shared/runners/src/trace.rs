//! Finds in a stack trace the place where the project's own code crashed.

use crate::{extension, holds_any};

/// What the paths of installed libraries and of a language's own code hold.
const FOREIGN: [&str; 11] = [
    "/gems/",
    "vendor/",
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

/// Where a jail has the project.
pub(crate) const WORK: &str = "/ringfence/work/";

/// The `PATH:LINE` of each frame outside the libraries, in the order of the text.
pub fn places(trace: &str) -> Vec<String> {
    let mut places = Vec::from_iter(trace.lines().filter_map(place));
    let is_jailed = trace.contains(WORK);
    let is_elsewhere = |it: &str| is_jailed && it.starts_with('/') && !it.starts_with(WORK);
    places.retain(|place| !holds_any(place, &FOREIGN) && !is_elsewhere(place));
    places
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
        assert_eq!(places(trace), expected);
        let jailed = "/usr/lib/go/src/strings/strings.go:5 +0x1\n/ringfence/work/a.go:12 +0x1d";
        assert_eq!(places(jailed), ["/ringfence/work/a.go:12"]);
    }
}
