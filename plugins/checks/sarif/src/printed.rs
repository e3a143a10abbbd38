//! Reads findings from what a linter or a type checker prints for people.

use ringfence_changes::{Locator, text_of};
use ringfence_sdk::check::Report;

use crate::log::{Level, Lint};

/// The host ends the report with this, the exit code, ` in ` and the command's folder.
const END: &str = "ringfence: the command exited with code ";

/// A tool that succeeds has found nothing that its project minds. One that fails has to say where.
pub(crate) fn read(report: &Report, locator: &Locator) -> Result<Vec<Lint>, String> {
    let text = text_of(report)?;
    let (output, end) = text
        .rsplit_once(END)
        .ok_or("the command did not run to its end")?;
    let (code, folder) = end
        .trim_end_matches('\n')
        .split_once(" in ")
        .unwrap_or((end, ""));
    if code == "0" {
        return Ok(Vec::new());
    }
    let mut lints = findings(output, &report.command);
    if lints.iter().any(|it| it.level == Level::Error) {
        lints.retain(|it| it.level == Level::Error);
    }
    if lints.is_empty() {
        return Err("the command fails, and names no file and line".into());
    }
    let written = Vec::from_iter(lints.iter().map(|it| it.path.as_str()));
    let paths = locator.locate(&report.root, &[format!("./{folder}")], &written);
    Ok((lints.into_iter().zip(paths))
        .map(|(lint, path)| Lint { path, ..lint })
        .collect())
}

fn findings(output: &str, command: &str) -> Vec<Lint> {
    let (mut lints, mut heading) = (Vec::new(), "");
    for line in output.lines() {
        let found = annotation(line)
            .or_else(|| in_one_line(line.trim()))
            .or_else(|| under(heading, line));
        let Some((path, numbers, message)) = found else {
            heading = if line.starts_with(' ') { heading } else { line };
            continue;
        };
        let message = Vec::from_iter(message.split_whitespace()).join(" ");
        let level = match message.split([' ', ':', '[']).next() {
            Some("note" | "help" | "info" | "information" | "notice") => continue,
            Some("warning") => Level::Warning,
            _ => Level::Error,
        };
        lints.push(Lint {
            rule: command.into(),
            message,
            level,
            path: path.into(),
            line: numbers.0,
            column: numbers.1,
        });
    }
    lints
}

/// A path, its line and column, and the message.
type Found<'a> = (&'a str, (u32, u32), String);

/// `PATH:LINE:COLUMN: MESSAGE` with or without the column, or TypeScript's `PATH(LINE,COLUMN): MESSAGE`.
fn in_one_line(text: &str) -> Option<Found<'_>> {
    let (path, (line, column, rest)) = text.match_indices([':', '(']).find_map(|(at, _)| {
        let is_a_file = text[..at]
            .rsplit_once('.')?
            .1
            .chars()
            .all(char::is_alphabetic);
        Some((&text[..at], numbers(&text[at + 1..]).filter(|_| is_a_file)?))
    })?;
    let message = rest.trim_start_matches([')', ':', ' ', '-']);
    // A stack trace has places too.
    (!message.is_empty() && !path.starts_with("at ") && !path.contains(": "))
        .then(|| (path, (line, column), message.into()))
}

/// ESLint's `LINE:COLUMN MESSAGE`, indented under the path.
fn under<'a>(heading: &'a str, text: &str) -> Option<Found<'a>> {
    let (line, column, rest) = numbers(text.strip_prefix("  ")?.trim_start())?;
    (column > 0 && heading.starts_with('/')).then(|| (heading, (line, column), rest.into()))
}

/// GitHub's `::LEVEL file=PATH,line=LINE::MESSAGE`.
fn annotation(text: &str) -> Option<Found<'_>> {
    let (level, rest) = text.strip_prefix("::")?.split_once(' ')?;
    let (fields, message) = rest.split_once("::")?;
    let field = |name| fields.split(',').find_map(|it| it.strip_prefix(name));
    let number = |name| field(name).and_then(|it| it.parse().ok()).unwrap_or(0);
    let message = format!("{level} {} {message}", field("title=").unwrap_or_default());
    Some((field("file=")?, (number("line="), number("col=")), message))
}

/// The line and any column at the start of a text, and what follows them.
fn numbers(text: &str) -> Option<(u32, u32, &str)> {
    fn number(text: &str) -> Option<(u32, &str)> {
        let rest = text.trim_start_matches(|it: char| it.is_ascii_digit());
        Some((text[..text.len() - rest.len()].parse().ok()?, rest))
    }
    let (line, rest) = number(text)?;
    let (column, rest) = rest
        .strip_prefix([':', ','])
        .and_then(number)
        .unwrap_or((0, rest));
    Some((line, column, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tools_form_gives_the_place_and_the_message() {
        let cases = [
            (
                "a b.py:3:5: F401 [*] `os` unused",
                "a b.py",
                "F401 [*] `os` unused",
            ),
            (
                "a.py:3: error: Bad  [misc]\na.py:3: note: See",
                "a.py",
                "error: Bad [misc]",
            ),
            (
                "app/(x)/a.ts(3,5): error TS2322: No",
                "app/(x)/a.ts",
                "error TS2322: No",
            ),
            ("  /w/a.py:3:5 - error: Bad", "/w/a.py", "error: Bad"),
            (
                "/w/a.js\n  3:5  error  Unused  no-unused-vars\n\n✖ 1 problem",
                "/w/a.js",
                "error Unused no-unused-vars",
            ),
            (
                "::error title=lint/x,file=a.ts,line=3,col=5::No",
                "a.ts",
                "error lint/x No",
            ),
        ];
        for (output, path, message) in cases {
            let found = findings(output, "lint");
            let found = Vec::from_iter(found.iter().map(|it| (&*it.path, it.line, &*it.message)));
            assert_eq!(found, [(path, 3, message)]);
        }
    }

    #[test]
    fn a_tool_that_fails_with_no_finding_has_checked_nothing() {
        let output =
            format!("Error: no config\n    at load (/w/a.js:3:5)\n    at b.js:1:2 x\n{END}2 in \n");
        let report = ringfence_changes::sample_report("lint", false, output);
        assert!(read(&report, &Locator::default()).is_err());
    }
}
