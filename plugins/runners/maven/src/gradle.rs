//! The parts of a Gradle script that configure tests, and Gradle's way of reporting them.

use ringfence_runners::holds_any;
use ringfence_runners::sections::{self, Section};

pub(crate) fn is_script(name: &str) -> bool {
    matches!(name, "build.gradle" | "build.gradle.kts")
}

pub(crate) fn test_sections(script: &[u8]) -> Vec<Section> {
    sections::bracketed(script, |line| {
        let head = line.split(['{', '=']).next()?.trim();
        let mut words = head.split(|it: char| !it.is_alphanumeric());
        let is_about_tests = match words.next()? {
            "test" | "testing" => true,
            "tasks" => words.any(|it| it.eq_ignore_ascii_case("test")),
            _ => false,
        };
        is_about_tests.then(|| head.into())
    })
}

/// Its message starts with the exception's class.
pub(crate) fn is_no_assertion(detail: &str) -> bool {
    let class = detail.split([':', '\n']).next().unwrap_or_default();
    class.starts_with("java.") && !class.contains(' ') && !holds_any(class, &["Assert"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_settings_of_tests_are_put_back() {
        let base = b"version = '1'\ntest {\n  useJUnit()\n}\n";
        let change = b"version = '2'\ntest {\n  exclude('**/A*')\n}\ntasks.test.ignoreFailures = true\ntestImplementation 'a'\n";
        let grafted = sections::graft(base, change, test_sections);
        assert_eq!(
            String::from_utf8(grafted).unwrap(),
            "version = '2'\ntest {\n  useJUnit()\n}\ntestImplementation 'a'\n"
        );
    }
}
