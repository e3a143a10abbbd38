//! The `text` check: whitespace, line endings, conflict markers and invisible characters.

mod prefilter;
mod rules;
#[cfg(test)]
mod tests;
mod text_file;

use ringfence_sdk::check::{self, Check, File, Findings, Manifest, Wants};
use ringfence_sdk::{Failure, NoSettings};

use crate::text_file::TextFile;

struct Text;
check::export!(Text);

impl Check for Text {
    type Settings = NoSettings;

    fn new(_: NoSettings) -> Result<Self, Failure> {
        Ok(Self)
    }

    fn manifest(&self) -> Manifest {
        let about = "Finds faults of form in text files. It spares binary files and patches.";
        Manifest::new(about, rules::ALL.map(|(rule, _)| rule)).wanting(Wants {
            text_only: true,
            fixes: true,
            ..Wants::default()
        })
    }

    fn file(&self, file: &File, findings: &mut Findings) {
        let file = TextFile::new(file);
        if file.is_patch() {
            return;
        }
        for (_, check) in rules::ALL {
            check(&file, findings);
        }
    }
}
