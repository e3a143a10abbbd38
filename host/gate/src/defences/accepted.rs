//! The tests that proved an accepted order stay required, whatever else may change.

use crate::case::Case;
use crate::ruling::Ruling;
use crate::suite::Ran;

pub(super) fn judge(case: &Case, written: &Ran, ruling: &mut Ruling) {
    for (id, order) in &case.trial.demands.options.accepted {
        let on_base = case.baseline.suite.get(id).filter(|tally| tally.passed > 0);
        // One that fails is a regression already.
        if let Some(tally) = on_base.filter(|_| written.suite.ran(id) == 0) {
            let message = format!(
                "`{id}` proved the accepted order `{order}`, and no longer runs; keep that test, under that name"
            );
            ruling.error("regression", case.on_base.path_of(&tally.test), message);
        }
    }
}
