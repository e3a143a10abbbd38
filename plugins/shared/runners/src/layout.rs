//! Where projects of any language keep their tests.

use std::collections::BTreeSet;

use ringfence_changes::layout::{Likelihood, holds_tests};
use ringfence_sdk::runner::{Class, Part, Project};

use crate::{file_name, folder};

/// Programs whose first argument is the script that they run.
const INTERPRETERS: [&str; 10] = [
    ".", "bash", "dash", "node", "perl", "php", "python", "python3", "ruby", "sh",
];

/// What one language adds to the conventions of all.
pub trait Language {
    /// Whether the file is code in this language.
    fn is_code(path: &str) -> bool;
    /// Whether the test tool finds tests in it.
    fn is_test(path: &str) -> bool;
    /// Whether it configures the test tool.
    fn is_config(_path: &str) -> bool {
        false
    }
    /// Whether this command runs it along with the tests, whatever its name.
    fn is_run_by(_command: &str, _path: &str) -> bool {
        false
    }
    /// Whether it may hold tests or their configuration beside other things.
    fn is_mixed(_path: &str) -> bool {
        false
    }
}

/// The class of each path. Only the base decides which folders are for tests, so that a change cannot.
pub fn classify<L: Language>(project: &Project, paths: &[String]) -> Vec<Class> {
    let test_folders = test_folders::<L>(&project.paths);
    let scripts = scripts(&project.command);
    let supports = |path: &str| {
        is_in_a_test_folder(path)
            || folders_above(path).any(|folder| test_folders.contains(folder))
            || path.starts_with("test/")
            || path.ends_with(".snap")
            || path.ends_with(".golden")
            || scripts.contains(&path)
            || L::is_config(path)
            || L::is_run_by(&project.command, path)
    };
    let class = |path: &String| {
        let part = match () {
            () if L::is_test(path) => Part::Test,
            () if supports(path) => Part::Support,
            () if L::is_code(path) => Part::Source,
            () => Part::Other,
        };
        let is_product = matches!(part, Part::Source | Part::Other);
        Class {
            part,
            mixed: is_product && (L::is_mixed(path) || crate::sections::is_makefile(path)),
        }
    };
    paths.iter().map(class).collect()
}

/// Whether a folder above it is one that only ever holds tests and their data.
pub(crate) fn is_in_a_test_folder(path: &str) -> bool {
    folders_above(path).any(|folder| holds_tests(file_name(folder)) == Some(Likelihood::Always))
}

fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

/// The folders above a test that have a likely name, and those whose only code is tests.
fn test_folders<L: Language>(paths: &[String]) -> BTreeSet<&str> {
    let (tests, rest): (Vec<_>, Vec<_>) = paths.iter().partition(|path| L::is_test(path));
    let source = rest
        .iter()
        .filter(|path| L::is_code(path) && !L::is_config(path));
    let with_source: BTreeSet<_> = source.flat_map(|path| folders_above(path)).collect();
    let mut found = BTreeSet::new();
    for test in tests {
        found.extend(folders_above(test).filter(|above| holds_tests(file_name(above)).is_some()));
        // Where the language is unknown, so is what else the folder holds.
        if L::is_code(test) && !with_source.is_empty() && !with_source.contains(folder(test)) {
            found.insert(folder(test));
        }
    }
    found
}

/// The files that a shell command runs as programs. They decide what its report says.
fn scripts(command: &str) -> Vec<&str> {
    let steps = command.split(['\n', ';', '&', '|', '(']);
    let programs = steps.filter_map(|step| {
        let words = step
            .split_whitespace()
            .map(|word| word.trim_matches(['\'', '"', ')']));
        let mut words =
            words.filter(|word| !word.contains('=') && !word.starts_with('-') && *word != "exec");
        let first = words.next()?;
        if INTERPRETERS.contains(&file_name(first)) {
            words.next()
        } else {
            Some(first)
        }
    });
    programs.map(|path| path.trim_start_matches("./")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Python;

    impl Language for Python {
        fn is_code(path: &str) -> bool {
            path.ends_with(".py")
        }
        fn is_test(path: &str) -> bool {
            file_name(path).starts_with("test_")
        }
    }

    #[test]
    fn test_folders_are_told_from_source_with_such_a_name() {
        let cases = [
            ("web/test/client.py", Part::Source),
            ("web/app.py", Part::Source),
            ("web/test_app.py", Part::Test),
            ("web/page.html", Part::Other),
            ("lib/test/test_a.py", Part::Test),
            ("lib/test/helper.py", Part::Support),
            ("checks/test_b.py", Part::Test),
            ("checks/expected/b.json", Part::Support),
            ("ci/go.sh", Part::Support),
            ("src/a.c", Part::Other),
        ];
        let project = Project {
            command: "cc src/a.c && A=1 sh -e ./ci/go.sh".into(),
            paths: cases.iter().map(|case| case.0.into()).collect(),
        };
        for (class, (path, part)) in classify::<Python>(&project, &project.paths)
            .iter()
            .zip(cases)
        {
            assert_eq!(class.part, part, "{path}");
        }
    }
}
