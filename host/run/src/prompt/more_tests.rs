//! The parts of a package about other authors' tests, and about the lines that no test holds.

use ringfence_config::OrderKind;
use ringfence_record::{finding_line, role_name};

use super::Sources;
use super::history::MAX_FINDINGS;
use super::page::Page;
use crate::Result;

impl Sources<'_> {
    pub(super) fn ask_for_tests(&self, page: &mut Page) {
        if self.run.kind() == OrderKind::Bug {
            page.heading("This order is about a bug").text(
                "Call only what exists, so that your tests fail at an assertion and show the bug.",
            );
        }
    }

    /// Their authors' own words are left out, since those may tell of the held-out tests.
    pub(super) fn given_tests(&self, page: &mut Page) {
        let Some((_, stage)) = self.run.under_way().filter(|(_, it)| !it.given.is_empty()) else {
            return;
        };
        page.heading("Tests that you have to pass, and may not change").text(
            "They are in your workspace. Put tests of your own into other files. If one of these is wrong \
             under the order, dispute it: list its file in `test_changes` with your reason. The run then \
             stops for a person.",
        );
        for tests in &stage.given {
            let (author, paths) = (role_name(tests.by), tests.paths.join("`, `"));
            let hidden = tests
                .held_out
                .map(|_| ", and more that are held out and use the same interface");
            page.text(format_args!(
                "The {author} wrote `{paths}`{}.",
                hidden.unwrap_or_default()
            ));
            page.section(
                "Of those, these failed when they were written",
                &tests.failing,
            );
        }
        if self
            .run
            .previous()
            .is_some_and(|last| stage.disputes(last).next().is_some())
        {
            page.text("A person has read your dispute. Unless their words say otherwise, the tests stand.");
        }
    }

    pub(super) fn survivors(&self, page: &mut Page) -> Result<()> {
        let Some(((part, _), attempt)) = self.run.under_way().zip(self.run.previous()) else {
            return Ok(());
        };
        page.heading("Your work has passed, and some of its lines are held by no test").text(
            "Your workspace holds it. For each line below, add a test that notices the fault, or say in your \
             summary why none is needed. If such a test shows that the code is wrong, mend the code. Do not \
             reshape code only to be rid of a finding. You are asked this once, it takes no round, and if \
             your edits do not pass, the work stays as it is now.",
        );
        let findings = attempt.gated.iter().flat_map(|it| &it.report.findings);
        let listed =
            findings.filter(|it| matches!(&*it.rule, "proof/unpinned" | "proof/unreached"));
        page.section("The lines", listed.take(MAX_FINDINGS).map(finding_line));
        page.heading("Your change to the base");
        self.content(page, part, attempt)
    }
}
