//! Converting between libgit2's object names and the stored ones.

use bstr::ByteSlice;
use git2::Oid;

use crate::{ObjectId, RepoError, Result};

pub(crate) fn object_id(oid: Oid) -> ObjectId {
    ObjectId::from_bytes(oid.as_bytes()).expect("git has two lengths of hash")
}

pub(crate) trait ToOid {
    fn oid(&self) -> Oid;
}

impl ToOid for ObjectId {
    fn oid(&self) -> Oid {
        Oid::from_bytes(self.as_bytes()).expect("git has two lengths of hash")
    }
}

/// An object's name as git printed it.
pub(crate) fn printed_id(line: &[u8]) -> Result<ObjectId> {
    let digits = line.trim().to_str_lossy().into_owned();
    ObjectId::try_from(digits.clone()).map_err(|_| RepoError::Refused(digits))
}
