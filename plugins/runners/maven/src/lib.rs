//! The runner for Java and Kotlin, under Maven's Surefire and Failsafe or under Gradle.

mod gradle;
mod pom;

use ringfence_mutants::{Sites, by_tokens};
use ringfence_runners::junit::Case;
use ringfence_runners::layout::Language;
use ringfence_runners::{
    BuiltIn, Family, extension, file_name, holds_any, score, sections, with_members,
};
use ringfence_sdk::runner::{self, Claim, Narrowing, Outcome, Project, Test};

/// What marks a file as a framework's, that framework's annotation, and its class of assertions.
const FRAMEWORKS: [(&str, &str, &str); 4] = [
    (
        "org.junit.jupiter",
        "@org.junit.jupiter.api.Test",
        "org.junit.jupiter.api.Assertions",
    ),
    (
        "org.testng",
        "@org.testng.annotations.Test",
        "org.testng.Assert",
    ),
    ("junit.framework.TestCase", "", "junit.framework.Assert"),
    ("org.junit", "@org.junit.Test", "org.junit.Assert"),
];

/// Assertions that all of them have, each with arguments that fail it.
const ASSERTIONS: [(&str, &str); 6] = [
    ("fail", "\"1 != 2\""),
    ("assertEquals", "1, 2"),
    ("assertEquals", "\"1\", \"2\""),
    ("assertTrue", "false"),
    ("assertFalse", "true"),
    ("assertNull", "\"1\""),
];

/// What the JVM says of a name that is not there.
const MISSING: [&str; 4] = [
    "ClassNotFoundException",
    "NoClassDefFoundError",
    "NoSuchMethodError",
    "Unresolved compilation",
];

struct Maven;
runner::export!(BuiltIn<Maven>);

impl Language for Maven {
    fn is_code(path: &str) -> bool {
        matches!(extension(path), "java" | "kt")
    }

    fn is_test(path: &str) -> bool {
        let class = class_of(path);
        let is_named_so = class.starts_with("Test")
            || ["Test", "Tests", "TestCase", "IT"]
                .iter()
                .any(|end| class.ends_with(end));
        Self::is_code(path) && is_named_so && !path.contains("src/main/")
    }

    fn is_config(path: &str) -> bool {
        // JUnit takes extensions and settings from anywhere on the class path, as Java does classes.
        holds_any(
            path,
            &[
                "src/test/",
                ".mvn/",
                "/org/junit/",
                "META-INF/services/org.junit.",
            ],
        ) || matches!(file_name(path), "junit-platform.properties" | "testng.xml")
    }

    fn is_mixed(path: &str) -> bool {
        file_name(path) == "pom.xml" || gradle::is_script(file_name(path))
    }
}

impl Family for Maven {
    fn assess(project: &Project) -> Claim {
        Claim {
            reuses_outputs: true,
            ..Claim::new(score(
                project,
                &["mvn", "mvnw", "gradle", "gradlew"],
                Self::is_test,
            ))
        }
    }

    fn interpret(case: &Case) -> Test {
        let mut test = case.test();
        let class = case.classname.split('$').next().unwrap_or_default();
        test.file = class.replace('.', "/") + ".";
        test.whole_file =
            ["", "initializationError", &case.classname].contains(&case.name.as_str());
        test.name
            .truncate(case.name.find(['(', '[', '{']).unwrap_or(case.name.len()));
        // Gradle reports every exception as a failure.
        if case.outcome == Outcome::Failed && gradle::is_no_assertion(&case.detail) {
            test.outcome = Outcome::Crashed;
        }
        if test.outcome == Outcome::Crashed && holds_any(&case.detail, &MISSING) {
            test.outcome = Outcome::Unbuilt;
        }
        test
    }

    /// A frame names its package and file. Those of the test's organisation are taken for the project's.
    fn frames(case: &Case) -> Vec<String> {
        let frame = |line: &str| {
            let (method, place) = line.trim().strip_prefix("at ")?.split_once('(')?;
            let package = method.rsplitn(3, '.').nth(2).unwrap_or_default();
            let test_package = case.classname.rsplit_once('.').map_or("", |(it, _)| it);
            let is_ours = package
                .split('.')
                .take(2)
                .eq(test_package.split('.').take(2));
            let path = format!("{}/{}", package.replace('.', "/"), place.strip_suffix(')')?);
            is_ours.then(|| path.trim_start_matches('/').into())
        };
        case.detail.lines().filter_map(frame).collect()
    }

    fn graft(name: &str, tests: &[u8], code: Vec<u8>) -> Vec<u8> {
        match gradle::is_script(name) {
            true => sections::graft(tests, &code, gradle::test_sections),
            false => sections::graft(tests, &code, pom::test_sections),
        }
    }

    fn dependencies(name: &str, content: &[u8]) -> Option<Vec<u8>> {
        if gradle::is_script(name) {
            return Some(sections::graft(b"", content, gradle::test_sections));
        }
        (name == "pom.xml").then(|| pom::dependencies(content))
    }

    fn mutate(path: &str, sites: &mut Sites) -> Option<()> {
        ringfence_syntax::Language::of(path).map(|language| by_tokens(language, sites))
    }

    fn canary(path: &str, content: &[u8], token: &str) -> Option<Vec<u8>> {
        let text = String::from_utf8_lossy(content);
        let (_, annotation, owner) = FRAMEWORKS.iter().find(|(mark, ..)| text.contains(mark))?;
        let test = |(number, (name, arguments))| {
            let head = if extension(path) == "kt" {
                "fun"
            } else {
                "public void"
            };
            format!(
                "\n    {annotation}\n    {head} test{token}{number}() {{\n        {owner}.{name}({arguments});\n    }}\n"
            )
        };
        // Kotlin cannot infer the type that `fail` returns.
        let assertions = ASSERTIONS
            .into_iter()
            .skip(usize::from(extension(path) == "kt"));
        with_members(
            content,
            &String::from_iter(assertions.enumerate().map(test)),
        )
        .filter(|_| Self::is_code(path))
    }

    /// Test classes use one another, so they all stay, and Surefire is told which to run.
    /// `mvn` hands this variable to Java as it does `MAVEN_OPTS`, which the jail uses.
    /// So short a run is cheaper without the optimising compiler, but `javac` then needs more stack.
    fn narrow(keep: &[String], _: Vec<String>) -> Narrowing {
        let is_plain = |class: &&str| {
            class
                .chars()
                .all(|letter| letter.is_alphanumeric() || letter == '_')
        };
        let classes: Vec<_> = keep
            .iter()
            .map(|path| class_of(path))
            .filter(is_plain)
            .collect();
        let options = format!(
            "-XX:TieredStopAtLevel=1 -Xss64m -Dtest={} -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false",
            classes.join(",")
        );
        Narrowing {
            remove: Vec::new(),
            env: vec![("MAVEN_DEBUG_OPTS".into(), options)],
        }
    }
}

fn class_of(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}
