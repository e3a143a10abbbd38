use ringfence_sdk::check::{self, File, Findings, Status, context};

check::rule! {
    /// Reports a change to a path under `protect` in `[mandate]`, to `ringfence.toml`, or to a
    /// component that it names.
    ///
    /// These files set the rules, so the change that is being judged may not rewrite them.
    /// No option lifts the protection: a person commits such a change to the base.
    pub(crate) const PROTECTED_PATH = "protected-path";
}

pub(crate) fn check(file: &File, findings: &mut Findings) {
    let path = &file.path;
    if !context::is_protected(path) {
        return;
    }
    let verb = match file.status {
        Status::Added => "adds",
        Status::Deleted => "deletes",
        Status::Existing => "changes",
    };
    let message = format!(
        "{verb} a protected file; leave it as it is, or have a person change it on the base"
    );
    findings.error(PROTECTED_PATH, path, message);
}
