//! The tests that proved an accepted order stay required, whatever else may change.

use crate::findings::Findings;
use crate::suite::TestRun;
use crate::test_view::TestView;

pub(super) fn judge(view: &TestView, written: &TestRun, findings: &mut Findings) {
    let accepted = &view.comparison.requirements.options.accepted;
    // One that fails is a regression already.
    for lost in (view.baseline.suite.passing()).filter(|it| !written.suite.runs(it)) {
        let id = &lost.test.id;
        if let Some(order) = accepted.get(id) {
            let message = format!(
                "`{id}` proved the accepted order `{order}`, and no longer runs; keep that test, under that name"
            );
            findings.error("regression", view.on_base.path_of(&lost.test), message);
        }
    }
}
