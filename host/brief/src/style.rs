//! Text for a terminal: styles, and keeping other people's text inert.

use std::fmt::{self, Display, Write as _};

use anstyle::{AnsiColor, Style};

/// For a failure.
pub const BAD: Style = AnsiColor::Red.on_default().bold();
/// For a pass.
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
/// For what is undecided.
pub const UNSURE: Style = AnsiColor::Yellow.on_default().bold();
/// For the next step.
pub const HINT: Style = AnsiColor::Cyan.on_default().bold();
/// For headings.
pub const STRONG: Style = Style::new().bold();
/// For labels.
pub const FAINT: Style = Style::new().dimmed();

/// Text from a user, model or plugin, shown on one line with its control characters escaped.
pub struct Inert<T>(pub T);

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
pub fn indented(margin: &str, text: &str) -> String {
    text.lines()
        .map(|line| format!("{margin}{}", Inert(line)).trim_end().to_owned() + "\n")
        .collect()
}
