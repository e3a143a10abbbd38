//! A plan as a document, in the form that the `plan` check reads.

use super::page::Page;
use ringfence_record::{Answer, Milestone};

/// Where a plan's commit has the document. That commit is never accepted onto a branch.
pub(crate) const PLAN_PATH: &str = ".ringfence/order.plan.md";

pub(crate) fn plan_document(answer: &Answer) -> String {
    let mut page = Page::default();
    page.text("# Plan");
    for (milestone, number) in answer.milestones.iter().zip(1..) {
        page.heading(format_args!(
            "Milestone {number}: {}",
            one_line(&milestone.title)
        ));
        criteria(&mut page, milestone);
    }
    let assumptions = answer.assumptions.iter().map(|assumption| {
        let parts = [
            ("Chosen", &assumption.chosen),
            ("Rejected", &assumption.rejected),
            ("Reason", &assumption.reason),
            ("Rollback", &assumption.rollback),
        ];
        let parts = parts.map(|(name, text)| {
            format!("\n- {name}: {}", one_line(text))
                .trim_end()
                .to_owned()
        });
        format!("Class: {}{}", assumption.class, parts.concat())
    });
    page.section("Assumptions", assumptions);
    page.finish()
}

pub(super) fn criteria(page: &mut Page, milestone: &Milestone) {
    let mut list = String::new();
    for (criterion, number) in milestone.criteria.iter().zip(1..) {
        list += &format!("{number}. {}\n", one_line(&criterion.text));
        list.extend(
            criterion
                .proves
                .iter()
                .map(|glob| format!("    - Proof: `{}`\n", glob.replace(['\n', '\r'], " "))),
        );
    }
    if !list.is_empty() {
        page.text(list);
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
