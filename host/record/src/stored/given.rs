//! Tests that someone other than the worker wrote.

use serde::{Deserialize, Serialize};

use crate::{ObjectId, Role};

/// Tests from a tester or a reviewer, which the worker has to pass and may not change.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct GivenTests {
    /// Who wrote them.
    pub by: Role,
    /// What their author said of them. No worker is told.
    pub summary: String,
    /// Those that the worker sees.
    pub visible: TestCommit,
    /// The files of those.
    pub paths: Vec<String>,
    /// Which of those failed when they were handed in, each with its message.
    pub failing: Vec<String>,
    /// Those that the worker never sees, with the helpers of the others.
    pub held_out: Option<TestCommit>,
    /// The files that their author changed too, and that were not taken, since they are no tests.
    pub dropped: Vec<String>,
}

impl GivenTests {
    /// The commits that hold them.
    pub fn commits(&self) -> Vec<ObjectId> {
        let all = [Some(self.visible), self.held_out].into_iter().flatten();
        all.map(|it| it.commit).collect()
    }
}

/// Test files, as the change that a commit makes to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct TestCommit {
    /// What they were written on.
    pub parent: ObjectId,
    /// That with the files.
    pub commit: ObjectId,
}
