//! For a pull request, which agents and strangers may read: nothing private, and no live markup.

use super::{NO_RUNS, spans};
use crate::brief::document::{Block, Brief, FileDiff, Item, Log, Mark, Section};
use crate::terminal::indented;

/// The most bytes of diffs and logs for one run. GitHub takes 65,536 characters in all.
const MAX_VERBATIM_BYTES: usize = 24 << 10;

#[derive(Default)]
struct Page {
    paragraphs: Vec<String>,
    /// What is left of [`MAX_VERBATIM_BYTES`].
    room: usize,
}

pub(crate) fn markdown(briefs: &[Brief]) -> String {
    let mut page = Page::default();
    let overview = |brief: &Brief| {
        format!(
            "- **{}** {} ({})",
            brief.state,
            prose(&brief.title),
            brief.cost
        )
    };
    match briefs {
        [] => page.add(NO_RUNS),
        [_] => {}
        _ => page.lines(briefs.iter().map(overview)),
    }
    briefs.iter().for_each(|brief| page.brief(brief));
    indented("", &page.paragraphs.join("\n\n"))
}

impl Page {
    fn add(&mut self, paragraph: impl Into<String>) {
        self.paragraphs.push(paragraph.into());
    }

    fn lines(&mut self, lines: impl Iterator<Item = String>) {
        let lines: Vec<_> = lines.collect();
        self.paragraphs
            .extend((!lines.is_empty()).then(|| lines.join("\n")));
    }

    fn brief(&mut self, brief: &Brief) {
        self.room = MAX_VERBATIM_BYTES;
        self.add(format!("# {}", prose(&brief.title)));
        self.add(format!(
            "**{}** · {} · {}",
            brief.state,
            prose(&brief.facts.join(" · ")),
            brief.cost
        ));
        self.add(format!("**Recommendation:** {}", brief.advice.headline));
        brief
            .advice
            .reason
            .iter()
            .for_each(|reason| self.quote(reason));
        self.lines(
            brief
                .advice
                .steps
                .iter()
                .map(|step| format!("- {}", prose(step))),
        );
        brief.sections().for_each(|section| self.section(section));
    }

    fn section(&mut self, section: &Section) {
        let title = section.title;
        self.add(if section.folded {
            format!("<details><summary>{title}</summary>")
        } else {
            format!("## {title}")
        });
        self.paragraphs.extend(
            section
                .author
                .iter()
                .map(|author| format!("By {}.", prose(author))),
        );
        for block in &section.blocks {
            match block {
                Block::Heading(text) => self.add(format!("### {}", prose(text))),
                Block::Text(text) => self.add(prose(text)),
                Block::Quote(text) => self.quote(text),
                Block::List(items) => self.lines(items.iter().map(item)),
                Block::Diff(diff) => self.diff(diff),
                Block::Log(log) => self.log(log),
                Block::Media(media) => {
                    self.add(format!("- {}: `{}`", prose(&media.title), media.source))
                }
                Block::Timeline(moments) => self.lines(
                    moments
                        .iter()
                        .map(|(at, what)| format!("- `{at}` {}", prose(what))),
                ),
            }
        }
        if section.folded {
            self.add("</details>");
        }
    }

    fn quote(&mut self, text: &str) {
        self.lines(text.lines().map(|line| format!("> {}", prose(line))));
    }

    fn diff(&mut self, diff: &FileDiff) {
        self.add(format!(
            "{} +{} −{}",
            prose(&format!("`{}`", diff.path)),
            diff.added,
            diff.removed
        ));
        self.verbatim("diff", &diff.lines.join("\n"));
        self.paragraphs
            .extend(diff.note.iter().map(|note| prose(note)));
    }

    fn log(&mut self, log: &Log) {
        if log.private {
            return self.add(format!("- {}", prose(&log.title)));
        }
        self.add(format!("- {} (`{}`)", prose(&log.title), log.source));
        if log.telling {
            self.verbatim("text", log.last_lines());
        }
    }

    /// In a fence that nothing in the text can close.
    fn verbatim(&mut self, language: &str, text: &str) {
        let Some(room) = self.room.checked_sub(text.len()) else {
            return self.add("It is too long to show here.");
        };
        self.room = room;
        let fence = ringfence_run::record::fence_for(text);
        self.paragraphs
            .extend((!text.is_empty()).then(|| format!("{fence}{language}\n{text}\n{fence}")));
    }
}

fn item(item: &Item) -> String {
    let sign = if item.mark == Mark::Plain {
        String::new()
    } else {
        format!("{} ", item.mark.sign())
    };
    let details = item.details.iter().map(|detail| {
        format!(
            "\n  - {}",
            prose(&format!("{}: {}", detail.label, detail.text))
        )
    });
    format!(
        "- {sign}{}{}",
        prose(&item.text),
        details.collect::<String>()
    )
}

/// One line in which only code is marked up.
fn prose(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let span = |(is_code, text): (bool, &str)| match is_code {
        true => format!("`{text}`"),
        false => text.split(' ').map(word).collect::<Vec<_>>().join(" "),
    };
    let mut line: String = spans(&line).into_iter().map(span).collect();
    // At the start of a line these would begin a list or a rule.
    let number = line.bytes().take_while(u8::is_ascii_digit).count();
    let rest = &line[number..];
    if number == 0 && rest.starts_with(['-', '+', '='])
        || number > 0 && matches!(rest.split(' ').next(), Some("." | ")"))
    {
        line.insert(number, '\\');
    }
    line
}

fn word(word: &str) -> String {
    let mut escaped = String::new();
    let letters: Vec<_> = word.chars().collect();
    for (at, &letter) in letters.iter().enumerate() {
        let is_letter = |at: usize| letters.get(at).is_some_and(|it| it.is_alphanumeric());
        match letter {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // A backslash would not keep it from pairing with an earlier one of ours.
            '`' => escaped += "&#96;",
            '_' if is_letter(at.wrapping_sub(1)) && is_letter(at + 1) => escaped.push('_'),
            '\\' | '*' | '_' | '[' | ']' | '#' | '|' | '~' => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    // Forges turn these into mentions and links whatever their escapes, except in code.
    let is_live = word.contains('@')
        || word.contains("://")
        || word.contains("www.")
        || word
            .split('#')
            .skip(1)
            .any(|it| it.starts_with(char::is_numeric));
    if is_live {
        format!(
            "<code>{}</code>",
            escaped.replace(':', "\\:").replace("www.", "www\\.")
        )
    } else {
        escaped
    }
}
