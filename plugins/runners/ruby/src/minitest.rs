//! Reads what Minitest prints when it is verbose.

use ringfence_runners::junit::Case;
use ringfence_sdk::runner::Outcome;

/// Each test, with what its file calls it. They have to agree with Minitest's own count.
pub(crate) fn read(output: &str) -> Result<Vec<(Case, String)>, String> {
    let (mut cases, mut running, mut counted) = (Vec::new(), None, None);
    let mut lines = output.lines();
    while let Some(line) = lines.next() {
        // What a test prints stands between its name and its result.
        running = running.or_else(|| named(line.split_once(" = ")?.0));
        let outcome = line
            .rsplit_once(" s = ")
            .and_then(|(_, code)| match code.trim_end() {
                "." => Some(Outcome::Passed),
                "S" => Some(Outcome::Skipped),
                "F" => Some(Outcome::Failed),
                "E" => Some(Outcome::Crashed),
                _ => None,
            });
        if let Some(((class, name), outcome)) = running.zip(outcome) {
            cases.push(Case::new(class, name, outcome));
            running = None;
        } else if line.ends_with("Failure:") || line.ends_with("Error:") {
            let heading = lines.next().unwrap_or_default();
            let heading = named(
                heading
                    .split(" [")
                    .next()
                    .unwrap_or_default()
                    .trim_end_matches(':'),
            );
            let detail = Vec::from_iter(lines.by_ref().take_while(|it| !it.is_empty()));
            let is_it = |it: &&mut Case| heading == Some((&it.classname, &it.name));
            if let Some(case) = cases.iter_mut().rfind(is_it) {
                case.detail = detail.join("\n").replacen("\n  Actual", ", actual", 1);
            }
        } else if let Some(runs) = line
            .split_once(" runs, ")
            .and_then(|it| it.0.parse::<usize>().ok())
        {
            *counted.get_or_insert(0) += runs;
        }
    }
    match counted {
        None => {
            Err("it has no line that counts the tests, so they did not run to their end".into())
        }
        Some(count) if count != cases.len() => Err(format!(
            "it counts {count} tests and names {}; have it write a `junit` report instead",
            cases.len()
        )),
        Some(_) => Ok(cases.into_iter().map(without_number).collect()),
    }
}

fn named(text: &str) -> Option<(&str, &str)> {
    text.split_once('#')
        .filter(|(_, name)| name.starts_with("test_"))
}

/// A spec's examples are called `test_0001_TITLE`, and a new one renumbers those after it.
fn without_number(mut case: Case) -> (Case, String) {
    let numbered = case.name["test_".len()..].split_once('_');
    if let Some((_, title)) =
        numbered.filter(|(number, _)| number.len() == 4 && number.parse::<u32>().is_ok())
    {
        case.name = title.into();
    }
    let name = case.name.clone();
    (case, name)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = "CalcTest#test_two = noise\n0.00 s = .\nCalc::twice#test_0002_doubles five = 0.00 s = F\n\n\
          1) Failure:\nCalc::twice#test_0002_doubles five [test/calc_test.rb:8]:\nExpected: 10\n  Actual: 7\n\n\
        2 runs, 2 assertions, 1 failures, 0 errors, 0 skips\n";

    #[test]
    fn tests_are_named_without_their_numbers() {
        let tests = Vec::from_iter(read(OUTPUT).unwrap().iter().map(|it| it.0.test()));
        assert_eq!(
            (&*tests[0].id, tests[0].outcome),
            ("CalcTest::test_two", Outcome::Passed)
        );
        assert_eq!(
            (&*tests[1].id, &*tests[1].message),
            ("Calc::twice::doubles five", "Expected: 10, actual: 7")
        );
    }

    #[test]
    fn a_run_that_is_cut_off_or_miscounted_is_not_read() {
        assert!(read(OUTPUT.split("2 runs").next().unwrap()).is_err());
        assert!(read(&OUTPUT.replace("2 runs", "3 runs")).is_err());
    }
}
