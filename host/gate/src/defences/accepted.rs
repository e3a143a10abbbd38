//! The tests that proved an accepted order stay required, whatever else may change.

use crate::case::Case;
use crate::ruling::Ruling;
use crate::suite::Ran;

pub(super) fn judge(case: &Case, written: &Ran, ruling: &mut Ruling) {
    let accepted = &case.trial.demands.options.accepted;
    // One that fails is a regression already.
    for lost in (case.baseline.suite.passing()).filter(|it| !written.suite.runs(it)) {
        let id = &lost.test.id;
        if let Some(order) = accepted.get(id) {
            let message = format!(
                "`{id}` proved the accepted order `{order}`, and no longer runs; keep that test, under that name"
            );
            ruling.error("regression", case.on_base.path_of(&lost.test), message);
        }
    }
}
