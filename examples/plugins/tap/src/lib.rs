//! A runner for tools that print the Test Anything Protocol, such as `bats --tap`.

use ringfence_sdk::runner::{
    self, Claim, Class, File, Mutant, Outcome, Part, Project, Runner, Test,
};
use ringfence_sdk::{Failure, NoSettings};

/// What a shell script easily gets wrong, and what then stands there.
const FAULTS: [(&str, &str); 6] = [
    (" -ge ", " -gt "),
    (" -gt ", " -ge "),
    (" -le ", " -lt "),
    (" -lt ", " -le "),
    (" + ", " - "),
    (" * ", " / "),
];

struct Tap;
runner::export!(Tap);

impl Runner for Tap {
    type Settings = NoSettings;

    fn new(_: NoSettings) -> Self {
        Self
    }

    fn assess(&self, _: &Project) -> Claim {
        Claim {
            reads_output: true,
            ..Claim::new(1)
        }
    }

    fn classify(&self, _: &Project, paths: &[String]) -> Vec<Class> {
        let part = |path: &String| match path.split_once('/') {
            _ if path.ends_with(".t") || path.ends_with(".bats") => Part::Test,
            Some(("t" | "test" | "tests", _)) => Part::Support,
            _ if path.ends_with(".sh") => Part::Source,
            _ => Part::Other,
        };
        paths.iter().map(|path| part(path).into()).collect()
    }

    fn read(&self, _: &[Vec<u8>], output: &[u8]) -> Result<Vec<Test>, Failure> {
        let output = String::from_utf8_lossy(output);
        let tests = Vec::from_iter(output.lines().filter_map(test));
        // Output that is cut off must not pass for a smaller suite.
        match output
            .lines()
            .filter_map(plan)
            .reduce(usize::saturating_add)
        {
            Some(planned) if planned == tests.len() => Ok(tests),
            Some(planned) => Err(Failure::Input(format!(
                "{} of {planned} tests ran",
                tests.len()
            ))),
            None => Err(Failure::Input(
                "the output has no plan, such as `1..3`".into(),
            )),
        }
    }

    /// With a test that must fail, the gate notices a change that makes every test pass.
    fn canary(&self, path: &str, content: &[u8], token: &str) -> Option<Vec<u8>> {
        let test = format!("\n@test \"{token}\" {{\n  false\n}}\n");
        path.ends_with(".bats")
            .then(|| [content, test.as_bytes()].concat())
    }

    /// With faults to try, the gate can say which changed lines the tests hold.
    fn propose(&self, file: &File, lines: &[u32]) -> Option<Vec<Mutant>> {
        let mut mutants = Vec::new();
        for (right, wrong) in FAULTS {
            for (at, _) in file.content.match_indices(right) {
                let span = at + 1..at + right.len() - 1;
                mutants.push(Mutant::new(&file.content, span, wrong.trim()));
            }
        }
        mutants.retain(|it| lines.contains(&it.line));
        Some(mutants)
    }
}

/// `1..3` announces three tests.
fn plan(line: &str) -> Option<usize> {
    line.strip_prefix("1..")?.split(' ').next()?.parse().ok()
}

/// `ok 1 - name`, or `not ok 2 name # TODO why`.
fn test(line: &str) -> Option<Test> {
    let rest = line.strip_prefix("not ").unwrap_or(line).strip_prefix("ok");
    let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with(' '))?;
    let (rest, directive) = rest.split_once(" # ").unwrap_or((rest, ""));
    let outcome = match directive.to_lowercase().get(..4) {
        Some("skip" | "todo") => Outcome::Skipped,
        _ if line.starts_with("not ") => Outcome::Failed,
        _ => Outcome::Passed,
    };
    // The number is left out, since adding a test changes those after it.
    let name = rest
        .trim()
        .trim_start_matches(|it: char| it.is_ascii_digit());
    Some(Test::new(
        "tap",
        name.trim_start_matches([' ', '-']),
        outcome,
    ))
}

#[cfg(test)]
mod tests {
    use ringfence_sdk::runner::testing;

    use super::*;

    #[test]
    fn a_test_keeps_its_id_whatever_its_number() {
        let outcomes = testing::outcomes(&Tap, "1..1\r\nokay\r\nnot ok 7 - 2 sums\r\n");
        assert_eq!(outcomes, Ok(vec![("tap::2 sums".into(), Outcome::Failed)]));
    }
}
