//! Writing to the terminal: styles, and keeping other people's text inert.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::error::CliError;

pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const UNSURE: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const HINT: Style = AnsiColor::Cyan.on_default().bold();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();

static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

/// Text from a user, model or plugin, shown on one line with its control characters escaped.
pub(crate) struct Inert<T>(pub(crate) T);

impl<T: Display> Display for Inert<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for letter in self.0.to_string().chars() {
            if letter == '\n' || ringfence_mask::is_active(letter) {
                write!(out, "{}", letter.escape_default())?;
            } else {
                out.write_char(letter)?;
            }
        }
        Ok(())
    }
}

/// As [`Inert`] for many lines, each put behind `margin` so that none can pass for ours.
pub(crate) fn indented(margin: &str, text: &str) -> String {
    text.lines()
        .map(|line| format!("{margin}{}", Inert(line)).trim_end().to_owned() + "\n")
        .collect()
}

/// As much of the end of a program's output as fits a screen.
pub(crate) fn last_lines(output: &[u8]) -> String {
    const LINES: usize = 30;
    const WIDTH: usize = 300;
    let text = String::from_utf8_lossy(output);
    let lines = ringfence_run::record::last_lines(&text, LINES).lines();
    let lines: Vec<String> = lines
        .map(|line| line.chars().take(WIDTH).collect())
        .collect();
    lines.join("\n")
}

/// `1 round`, `2 rounds`.
pub(crate) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// Writes a command's result to standard output, styled only on a terminal.
pub(crate) fn print(text: impl Display) -> Result<(), CliError> {
    let text = text.to_string();
    HAS_PRINTED.fetch_or(!text.is_empty(), Ordering::Relaxed);
    written(anstream::stdout().write_all(text.as_bytes()))
}

/// Whether standard output has had a result.
pub(crate) fn has_printed() -> bool {
    HAS_PRINTED.load(Ordering::Relaxed)
}

/// What came of a write to standard output.
pub(crate) fn written(result: io::Result<()>) -> Result<(), CliError> {
    match result {
        // A reader such as `head` may leave early. The verdict still decides the exit code.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(CliError::inconclusive("cannot write the output").because(&error))
        }
        _ => Ok(()),
    }
}

/// Writes one line of JSON to standard output.
pub(crate) fn print_json(value: &impl Serialize) -> Result<(), CliError> {
    print(json_line(value))
}

pub(crate) fn json_line(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("results are plain data");
    // JSON escapes every control character but this one, which `print` would drop from a pipe.
    json.replace('\x7f', "\\u007f") + "\n"
}

/// Writes progress or an error to standard error. If that is gone, there is nobody to tell.
pub(crate) fn tell(text: impl Display) {
    let _ = anstream::stderr().write_all(text.to_string().as_bytes());
}
