//! Tells by their names and words the logging, messages and tuning that get no mutants.

const LOGGERS: &str = "log logger logging console tracing slog logrus debug warn warnings deprecate \
    trace getlogger eprintln eprint dbg traceback";

const MESSAGES: &str = "msg message messages help description detail reason title label summary doc \
    hint placeholder verbose classname style version author copyright license";

const TUNING: &str = "timeout stacklevel maxsize capacity reserve sleep delay interval";

/// The words of a name or a path, in lower case: `self.errorMessage` has three.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut last = ' ';
    for letter in name.chars() {
        if !letter.is_alphanumeric() || letter.is_uppercase() && last.is_lowercase() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
        last = letter;
    }
    words.retain(|word| !word.is_empty());
    words
}

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

/// Whether a call of this only logs: `log.debug`, `self._logger.info`, `console.error`.
pub fn logs(callee: &str) -> bool {
    let path = callee.split('(').next().unwrap_or_default().to_lowercase();
    let parts = path
        .split(['.', ':', '?'])
        .map(|it| it.trim().trim_matches(['_', '#', '$']));
    let parts = Vec::from_iter(parts.filter(|it| !it.is_empty()));
    let is_logger = |part: &&str| is_among(LOGGERS, part) || part.ends_with("logger");
    !parts.starts_with(&["math"]) && !parts.starts_with(&["np"]) && parts.iter().any(is_logger)
        || parts.starts_with(&["system", "err"])
}

/// Whether this makes an error, whose arguments are then its message.
pub fn makes_an_error(callee: &str) -> bool {
    ["Error", "Exception", "Warning"]
        .iter()
        .any(|end| callee.ends_with(end))
}

/// Whether a variable, key or argument of this name holds words for people.
pub fn names_a_message(name: &str) -> bool {
    let is_special = name.starts_with("__") && name.ends_with("__");
    let is_listed = |word: &String| is_among(MESSAGES, word);
    let words = words(name);
    is_special
        || is_listed(&words.concat())
        || words.last().is_some_and(is_listed)
        || words.len() > 1 && is_listed(&words[0])
}

/// Whether what has this name only tunes speed or patience.
pub fn names_tuning(name: &str) -> bool {
    words(name).last().is_some_and(|it| is_among(TUNING, it))
}

/// Whether a string is a sentence, or a part of one.
pub fn is_prose(value: &str) -> bool {
    let is_word = |it: &&str| it.chars().filter(|it| it.is_alphabetic()).count() > 1;
    value.split_whitespace().filter(is_word).count() > 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logging_and_messages_are_told_from_what_looks_like_them() {
        for callee in [
            "log.debug",
            "self._logger.info",
            "console.error",
            "tracing::info",
            "LOG.warn",
        ] {
            assert!(logs(callee), "{callee}");
        }
        for callee in ["math.log", "login", "catalog.add", "rows.filter(log).pop"] {
            assert!(!logs(callee), "{callee}");
        }
        assert!(
            ["help_text", "errorMessage", "__version__", "className"]
                .into_iter()
                .all(names_a_message)
        );
        assert!(
            !["text", "total", "context"]
                .into_iter()
                .any(names_a_message)
        );
        assert!(is_prose("not enough in stock") && !is_prose("%Y %m") && !is_prose("FIVE"));
    }
}
