use std::collections::BTreeMap;

use ringfence_sdk::check;

use super::suppression::SUPPRESSED_LINT;
use crate::sign::{self, Sign};

check::rule! {
    /// Warns when a configuration file asks for less: a lower or deleted minimum, such as
    /// `fail_under`, or a higher maximum, such as `--max-warnings`.
    pub(crate) const LOWERED_THRESHOLD = "lowered-threshold";
}

/// Where tools keep their settings.
pub(crate) const FILES: [&str; 22] = [
    "*.toml",
    "*.cfg",
    "*.ini",
    "*.gradle",
    "*.gradle.kts",
    "*.config.*",
    "*.conf.*",
    "package.json",
    "tsconfig*.json",
    "pom.xml",
    "Makefile",
    "justfile",
    ".coveragerc",
    ".flake8",
    ".pylintrc",
    ".nycrc*",
    ".c8rc*",
    ".eslintrc*",
    ".golangci.*",
    "*codecov.y*ml",
    ".gitlab-ci.yml",
    ".github/workflows/**",
];

/// The ends of keys, in lower case and without anything but letters.
const MINIMUMS: [&str; 12] = [
    "failunder",
    "failunderlines",
    "threshold",
    "minimum",
    "mincoverage",
    "lines",
    "branches",
    "functions",
    "statements",
    "break",
    "target",
    "coverage",
];
const MAXIMUMS: [&str; 5] = [
    "maxwarnings",
    "complexity",
    "maxallowedviolations",
    "maxerrors",
    "maxissues",
];

/// Lines that turn a lint off, without their spaces and quotes.
const SWITCHES: [&str; 7] = [
    ":off",
    "=allow",
    "strict:false",
    "strict=false",
    "ignore_errors=true",
    "continue-on-error:true",
    "--exit-zero",
];

pub(crate) fn compare(path: &str, before: &str, after: &str) -> Vec<Sign> {
    let names = || path.split('/').chain([path]);
    let is_configuration = |glob: &&str| names().any(|name| fast_glob::glob_match(glob, name));
    if before.is_empty() || after.is_empty() || !FILES.iter().any(is_configuration) {
        return Vec::new();
    }
    let now = limits(after);
    let mut signs = Vec::new();
    for (key, old) in limits(before) {
        let new = now.get(&key).map_or(&[][..], Vec::as_slice);
        let warn = |offset, message| Sign::in_text(LOWERED_THRESHOLD, offset, "", message);
        if new.is_empty() {
            signs.push(warn(
                0,
                format!("the limit `{key}` of {} is gone", old[0].value),
            ));
        }
        let eased = old
            .iter()
            .zip(new)
            .filter(|(old, new)| match old.is_minimum {
                true => new.value < old.value,
                false => new.value > old.value,
            });
        signs.extend(eased.map(|(old, new)| {
            warn(
                new.offset,
                format!("`{key}` goes from {} to {}", old.value, new.value),
            )
        }));
    }
    signs.extend(sign::only_new_in_file(&switches(before), switches(after)));
    signs
}

struct Limit {
    value: f64,
    is_minimum: bool,
    offset: usize,
}

/// Each key that names a limit, with the numbers that follow it, in any syntax.
fn limits(text: &str) -> BTreeMap<&str, Vec<Limit>> {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c))
        .filter(|word| !word.is_empty());
    let mut limits = BTreeMap::<_, Vec<_>>::new();
    for (key, number) in words.clone().zip(words.skip(1)) {
        let Some(value) = number.parse::<f64>().ok().filter(|value| value.is_finite()) else {
            continue;
        };
        let letters = key
            .replace(|c: char| !c.is_ascii_alphabetic(), "")
            .to_ascii_lowercase();
        let ends = |endings: &[&str]| endings.iter().any(|ending| letters.ends_with(ending));
        let is_minimum = ends(&MINIMUMS) && !letters.contains("max");
        if is_minimum || ends(&MAXIMUMS) {
            let offset = key.as_ptr().addr() - text.as_ptr().addr();
            limits.entry(key).or_default().push(Limit {
                value,
                is_minimum,
                offset,
            });
        }
    }
    limits
}

fn switches(text: &str) -> Vec<Sign> {
    let sign = |line: &str| {
        let bare = line.replace([' ', '"', '\''], "").to_ascii_lowercase();
        let offset = line.as_ptr().addr() - text.as_ptr().addr();
        let is_off = SWITCHES.iter().any(|switch| bare.contains(switch));
        is_off.then(|| {
            Sign::in_text(
                SUPPRESSED_LINT,
                offset,
                &bare,
                "a new setting turns a check off".into(),
            )
        })
    };
    text.lines().filter_map(sign).collect()
}
