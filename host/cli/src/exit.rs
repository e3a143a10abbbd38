use std::process::ExitCode;

use ringfence_record::Verdict;

/// The exit codes that every command shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// A pass, or a run that is ready for its person.
    Pass = 0,
    /// Something was checked and is wrong.
    Fail = 1,
    /// A usage or configuration error. Nothing was started.
    Usage = 2,
    /// Something could not be checked, and nothing failed.
    Inconclusive = 3,
    /// Stopped for a person.
    Stopped = 4,
}

impl Exit {
    /// The exit code for several results.
    pub(crate) fn most_urgent(exits: Vec<Self>) -> Self {
        let by_urgency = [Self::Usage, Self::Fail, Self::Stopped, Self::Inconclusive];
        by_urgency
            .into_iter()
            .find(|exit| exits.contains(exit))
            .unwrap_or(Self::Pass)
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Pass,
            Verdict::Fail => Self::Fail,
            Verdict::Inconclusive => Self::Inconclusive,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
