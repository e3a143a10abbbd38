//! Reports the words that mark unfinished work.

use ringfence_sdk::check::{self, File, Findings};

check::rule! {
    /// Reports a word that marks unfinished work. Finish it, or file an issue.
    const TODO = "todo";
}

ringfence_sdk::settings! {
    struct NoTodo { words: Vec<String> = vec!["TODO".into()] }
}

check::per_file!(NoTodo, "Finds unfinished work.", [TODO], judge);

fn judge(settings: &NoTodo, file: &File, findings: &mut Findings) {
    for word in &settings.words {
        for span in file.find(word) {
            let message = format!("`{word}` marks unfinished work");
            findings.error(TODO, &file.path, message).span(span);
        }
    }
}

#[cfg(test)]
mod tests {
    use ringfence_sdk::check::{Place, testing};

    use super::*;

    #[test]
    fn the_word_is_pointed_at() {
        let judged = testing::judge(&NoTodo::default(), [testing::file("a.c", "// TODO\n")]);
        assert_eq!(judged.findings[0].place, Place::Bytes((3..7).into()));
    }
}
