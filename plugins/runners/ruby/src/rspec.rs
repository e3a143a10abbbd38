//! Reads what `rspec --format json` prints.

use ringfence_runners::junit::Case;
use ringfence_sdk::runner::Outcome;
use serde_json::Value;

const NOT_LOADED: &str = "An error occurred while loading ";

/// Each example, with what its file calls it. None if the output is not RSpec's.
pub(crate) fn read(output: &str) -> Option<Result<Vec<(Case, String)>, String>> {
    let start = output.rfind("{\"version\":")?;
    let report = serde_json::Deserializer::from_str(&output[start..])
        .into_iter::<Value>()
        .next()?;
    let report = report.map_err(|error| format!("its JSON is malformed or cut off: {error}"));
    Some(report.and_then(|it| cases(&it).ok_or("its JSON lists no examples".into())))
}

fn cases(report: &Value) -> Option<Vec<(Case, String)>> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let mut cases = Vec::new();
    for example in report["examples"].as_array()? {
        let (file, exception) = (text(&example["file_path"]), &example["exception"]);
        let class = text(&exception["class"]);
        let outcome = match example["status"].as_str()? {
            "passed" => Outcome::Passed,
            "pending" => Outcome::Skipped,
            _ if class.starts_with("RSpec::") => Outcome::Failed,
            _ => Outcome::Crashed,
        };
        let mut case = Case::new(
            file.trim_start_matches("./"),
            &text(&example["full_description"]),
            outcome,
        );
        if case.is_red() {
            let message = Vec::from_iter(
                text(&exception["message"])
                    .split_whitespace()
                    .map(String::from),
            )
            .join(" ");
            let frames = exception["backtrace"]
                .as_array()
                .into_iter()
                .flatten()
                .map(text);
            case.detail = format!("{class}: {message}\n{}", Vec::from_iter(frames).join("\n"));
        }
        case.file = file;
        cases.push((case, text(&example["description"])));
    }
    for message in report["messages"]
        .as_array()
        .into_iter()
        .flatten()
        .map(text)
    {
        if let Some((file, cause)) = message
            .split_once(NOT_LOADED)
            .and_then(|it| it.1.split_once(".\n"))
        {
            let mut case = Case::new(file.trim_start_matches("./"), "", Outcome::Crashed);
            (case.file, case.detail) = (file.into(), cause.into());
            cases.push((case, String::new()));
        }
    }
    Some(cases)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_does_not_load_is_a_result_and_half_a_report_is_none() {
        let output = r#"..{"version":"3","messages":["\nAn error occurred while loading ./spec/a_spec.rb.\nLoadError"],"examples":[]}"#;
        let cases = read(output).unwrap().unwrap();
        assert_eq!(
            (&*cases[0].0.classname, cases[0].0.outcome),
            ("spec/a_spec.rb", Outcome::Crashed)
        );
        assert!(read(&output[..output.len() - 2]).unwrap().is_err());
    }
}
