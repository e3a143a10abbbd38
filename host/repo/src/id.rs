use std::fmt;

use serde::{Deserialize, Serialize};

use crate::RepoError;

/// The name of a commit, tree or blob.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct ObjectId(pub(crate) git2::Oid);

impl ObjectId {
    /// The first ten digits, for people.
    pub fn short(&self) -> String {
        self.to_string()[..10].into()
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl TryFrom<String> for ObjectId {
    type Error = RepoError;

    fn try_from(digits: String) -> Result<Self, RepoError> {
        let format = match digits.len() {
            64 => git2::ObjectFormat::Sha256,
            _ => git2::ObjectFormat::Sha1,
        };
        Ok(Self(git2::Oid::from_str_ext(&digits, format)?))
    }
}

impl From<ObjectId> for String {
    fn from(id: ObjectId) -> Self {
        id.to_string()
    }
}
