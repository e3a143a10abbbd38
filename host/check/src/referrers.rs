//! What a change to some files breaks in others that refer to them, for `--staged` and `--base`.

use std::collections::BTreeSet;

use ringfence_repo::{Content, Difference, Listed, Listing, Mode, ObjectId};
use ringfence_runtime::check::Extent;

use crate::check_set::Check;
use crate::error::Result;
use crate::known::Known;
use crate::outcome::{self, Outcomes};
use crate::paths::Paths;
use crate::scan::{Cache, Scan, View};

/// The findings in unchanged files that these do not have on the base.
///
/// A commit hook must be quick, so without `any_edit` it takes a deleted file, or an edit to one
/// that the check reads, for the other files to be read.
pub(crate) fn newly_broken(
    scan: Scan,
    (base, any_edit): (ObjectId, bool),
    paths: &Paths,
    cache: Option<&Cache>,
) -> Result<Outcomes> {
    let (listing, mut all) = (&scan.view.listing, Outcomes::new());
    for check in scan.checks.iter().filter(|check| check.wants().tree) {
        let is_edited = |file: &Listed| {
            file.difference == Difference::Changed && (any_edit || may_refer(check, file))
        };
        if !listing.has_deletions() && !listing.files().iter().any(is_edited) {
            continue;
        }
        let files = Vec::from_iter(listing.files().iter().filter(|file| {
            file.difference == Difference::Same
                && may_refer(check, file)
                && !matches!(file.content, Content::NotCheckedOut(_))
                && paths.cover(&file.path)
        }));
        let checks = [*check];
        let mut found = scan.with(&checks).run(&files, cache)?;
        let faulty = BTreeSet::from_iter(outcome::findings(&found).filter_map(|it| it.file));
        if !faulty.is_empty() {
            let view = &View::new(Listing::stored(&scan.session.host.repo, base, &[])?);
            let before = Scan { view, ..scan }.with(&checks);
            let same = faulty.iter().filter_map(|&at| before.find(&files[at].path));
            let mut known = Known::default();
            for old in outcome::findings(&before.run(&Vec::from_iter(same), None)?) {
                (old.fingerprints.iter()).for_each(|&it| known.add(&old.path, it, false));
            }
            known.subtract_from(&mut found);
        }
        // They are not among the files that were asked for, so they are neither fixed nor quoted.
        for broken in found.values_mut().flat_map(|it| &mut it.findings) {
            (broken.file, broken.is_fixable) = (None, false);
        }
        outcome::absorb(&mut all, found);
    }
    Ok(all)
}

/// Whether a check that sees the tree may find in this file a reference to another.
pub(crate) fn may_refer(check: &Check, file: &Listed) -> bool {
    (check.wants().extent == Extent::Whole || file.mode == Mode::Symlink) && check.takes(file)
}
