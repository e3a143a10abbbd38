//! Prompts, replies, outputs and components, each kept once under its digest.

use std::borrow::Cow;

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::compression::{pack, unpack};
use crate::{Digest, Journal, JournalError, Result};

/// An artifact as it is stored: whole, or as what differs from its parent.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Piece {
    /// Of the whole.
    pub digest: Digest,
    /// The artifact that lends it its start and its end.
    pub parent: Option<Digest>,
    /// How many bytes of that one's start.
    pub prefix: u32,
    /// How many bytes of that one's end.
    pub suffix: u32,
    /// What lies between.
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

impl Piece {
    /// These bytes, less what they share with an `earlier` artifact.
    pub fn after(earlier: Option<(&Digest, &[u8])>, bytes: &[u8]) -> Self {
        let before = earlier.map_or(&[][..], |(_, before)| before);
        let prefix = shared_start(before, bytes);
        let (before, rest) = (&before[prefix..], &bytes[prefix..]);
        let from_the_end = before.iter().rev().zip(rest.iter().rev());
        let suffix = from_the_end.take_while(|(a, b)| a == b).count();
        Self {
            digest: Digest::of(bytes),
            parent: earlier.map(|(parent, _)| parent.clone()),
            prefix: prefix as u32,
            suffix: suffix as u32,
            bytes: rest[..rest.len() - suffix].into(),
        }
    }

    /// Turns its parent's content into its own, and says whether that has its digest.
    pub fn rebuild(&self, content: &mut Vec<u8>) -> bool {
        splice(content, self.prefix, self.suffix, &self.bytes).is_some()
            && Digest::of(content) == self.digest
    }
}

fn splice(content: &mut Vec<u8>, prefix: u32, suffix: u32, middle: &[u8]) -> Option<()> {
    let end = content.len().checked_sub(suffix as usize)?;
    let start = Some(prefix as usize).filter(|start| *start <= end)?;
    let tail = content.split_off(end);
    content.truncate(start);
    content.extend_from_slice(middle);
    content.extend_from_slice(&tail);
    Some(())
}

/// A whole artifact mends a damaged copy, which would else spoil each new run that has the same bytes.
///
/// `packed` is what [`pack`] made of the piece's bytes, which is slow and best done outside a transaction.
pub(crate) fn insert(
    database: &Connection,
    piece: &Piece,
    (bytes, inflated): (Cow<[u8]>, Option<u32>),
) -> Result<()> {
    let parent = piece.parent.as_ref().map(|parent| parent.as_str());
    database
        .prepare_cached(
            "INSERT INTO artifacts VALUES (?, ?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET bytes = excluded.bytes, inflated = excluded.inflated
             WHERE parent IS NULL AND excluded.parent IS NULL
             AND (bytes, inflated) IS NOT (excluded.bytes, excluded.inflated)",
        )?
        .execute(params![
            piece.digest.as_str(),
            parent,
            piece.prefix,
            piece.suffix,
            &*bytes,
            inflated
        ])?;
    Ok(())
}

impl Journal {
    /// Keeps some bytes, once however often they are put.
    pub fn put(&self, bytes: &[u8]) -> Result<Digest> {
        self.put_after(None, bytes)
    }

    /// As [`put`](Self::put), storing only what differs from an `earlier` artifact and its bytes.
    ///
    /// Each request of a conversation repeats the one before, so whole copies would grow with the
    /// square of its length.
    pub fn put_after(&self, earlier: Option<(&Digest, &[u8])>, bytes: &[u8]) -> Result<Digest> {
        let piece = Piece::after(earlier, bytes);
        let packed = pack(&piece.bytes);
        self.write(|database| insert(database, &piece, packed))?;
        Ok(piece.digest)
    }

    /// Whether an artifact of this digest is kept.
    pub fn has(&self, digest: &Digest) -> Result<bool> {
        self.read(|database| {
            let mut query = database.prepare_cached("SELECT 1 FROM artifacts WHERE digest = ?")?;
            Ok(query.exists([digest.as_str()])?)
        })
    }

    /// The bytes that have this digest.
    pub fn get(&self, digest: &Digest) -> Result<Vec<u8>> {
        let bytes = self.read(|database| assemble(database, digest))?;
        bytes
            .filter(|bytes| Digest::of(bytes) == *digest)
            .ok_or_else(|| JournalError::BadArtifact(digest.clone()))
    }

    /// As [`get`](Self::get) for each in turn. One that follows its parent takes no more reading than its difference.
    pub fn read_each<'a>(
        &self,
        digests: impl IntoIterator<Item = &'a Digest>,
        mut take: impl FnMut(&Digest, &[u8]),
    ) -> Result<()> {
        let (mut content, mut before) = (Vec::new(), None);
        for digest in digests {
            let piece = self.read(|database| piece_after(database, before, digest))?;
            if !piece.is_some_and(|piece| piece.rebuild(&mut content)) {
                content = self.get(digest)?;
            }
            take(digest, &content);
            before = Some(digest);
        }
        Ok(())
    }

    /// The artifact whose hash starts with these hex digits, if only one does.
    pub fn find_artifact(&self, digits: &str) -> Result<Option<Digest>> {
        let start = format!("sha256:{}", digits.trim_start_matches("sha256:"));
        self.read(|database| {
            let query = "SELECT MIN(digest) FROM artifacts WHERE digest >= ?1 AND digest < ?1 || 'g' HAVING COUNT(*) = 1";
            let found: Option<String> = database.query_row(query, [start], |row| row.get(0)).optional()?;
            Ok(found.and_then(|text| text.try_into().ok()))
        })
    }
}

/// Goes by blocks first, for a request shares nearly all of its length with the one before.
fn shared_start(one: &[u8], other: &[u8]) -> usize {
    [1024, 1].into_iter().fold(0, |shared, size| {
        let blocks = (one[shared..].chunks_exact(size)).zip(other[shared..].chunks_exact(size));
        shared + size * blocks.take_while(|(a, b)| a == b).count()
    })
}

fn piece_after(
    database: &Connection,
    parent: Option<&Digest>,
    digest: &Digest,
) -> Result<Option<Piece>> {
    let query =
        "SELECT prefix, suffix, bytes, inflated FROM artifacts WHERE digest = ? AND parent = ?";
    let mut query = database.prepare_cached(query)?;
    let found = query.query_row(
        params![digest.as_str(), parent.map(|it| it.as_str())],
        |row| {
            Ok(Piece {
                digest: digest.clone(),
                parent: parent.cloned(),
                prefix: row.get(0)?,
                suffix: row.get(1)?,
                bytes: unpack(row.get(2)?, row.get(3)?),
            })
        },
    );
    Ok(found.optional()?)
}

fn assemble(database: &Connection, digest: &Digest) -> Result<Option<Vec<u8>>> {
    // A parent is always older than its child, so damage cannot make this go round in a circle.
    let mut query = database.prepare_cached(
        "WITH RECURSIVE chain (age, parent, prefix, suffix, bytes, inflated) AS (
            SELECT rowid, parent, prefix, suffix, bytes, inflated FROM artifacts WHERE digest = ?
            UNION ALL
            SELECT a.rowid, a.parent, a.prefix, a.suffix, a.bytes, a.inflated
            FROM artifacts a JOIN chain ON a.digest = chain.parent AND a.rowid < chain.age
        ) SELECT prefix, suffix, bytes, inflated FROM chain ORDER BY age",
    )?;
    let mut rows = query.query([digest.as_str()])?;
    let mut content: Option<Vec<u8>> = None;
    while let Some(row) = rows.next()? {
        let (prefix, suffix) = (row.get(0)?, row.get(1)?);
        let middle = unpack(row.get(2)?, row.get(3)?);
        if splice(content.get_or_insert_default(), prefix, suffix, &middle).is_none() {
            return Ok(None);
        }
    }
    Ok(content)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::tests::journal;

    fn put_in_turn(journal: &Journal, versions: &[Vec<u8>]) -> Vec<Digest> {
        let mut digests: Vec<Digest> = Vec::new();
        for (index, version) in versions.iter().enumerate() {
            let earlier = digests
                .last()
                .map(|digest| (digest, &versions[index - 1][..]));
            digests.push(journal.put_after(earlier, version).unwrap());
        }
        digests
    }

    #[test]
    fn any_series_of_versions_comes_back_whole() {
        let (_folder, journal) = journal();
        let mut random = fastrand::Rng::with_seed(7);
        let mut version = || (0..random.usize(..8)).map(|_| random.u8(..2)).collect();
        let versions: Vec<Vec<u8>> = (0..300).map(|_| version()).collect();
        for (digest, version) in put_in_turn(&journal, &versions).iter().zip(&versions) {
            assert_eq!(&journal.get(digest).unwrap(), version);
        }
    }

    #[test]
    fn a_growing_conversation_takes_space_in_proportion_to_its_length() {
        let (_folder, journal) = journal();
        let request = |turns| {
            format!(
                "{{\"messages\":[{}],\"tools\":[]}}",
                "a turn, ".repeat(turns)
            )
            .into_bytes()
        };
        put_in_turn(&journal, &(1..=500).map(request).collect::<Vec<_>>());
        let size = "SELECT SUM(LENGTH(bytes)) FROM artifacts";
        let kept: u32 = journal
            .read(|database| Ok(database.query_row(size, [], |row| row.get(0))?))
            .unwrap();
        assert_eq!(kept as usize, request(500).len());
    }

    #[test]
    fn long_output_is_stored_small_comes_back_whole_and_is_mended() {
        let (_folder, journal) = journal();
        let (first, tail) = (b"y\n".repeat(1 << 20), b"n\n".repeat(1 << 20));
        let versions = [first.clone(), [first, tail].concat()];
        let digests = put_in_turn(&journal, &versions);
        let size = "SELECT SUM(LENGTH(bytes)) FROM artifacts";
        let kept = journal.read(|database| Ok(database.query_row(size, [], |row| row.get(0))?));
        assert!(matches!(kept, Ok(..20_000_u32)), "{kept:?}");
        let mut read = Vec::new();
        (journal.read_each(&digests, |_, bytes| read.push(bytes.to_vec()))).unwrap();
        assert!(read == versions && journal.get(&digests[1]).unwrap() == versions[1]);

        let cut = "UPDATE artifacts SET bytes = substr(bytes, 1, 99) WHERE parent IS NULL";
        (journal.write(|database| Ok(database.execute(cut, [])?))).unwrap();
        assert!(matches!(
            journal.get(&digests[0]),
            Err(JournalError::BadArtifact(_))
        ));
        journal.put(&versions[0]).unwrap();
        assert!(journal.get(&digests[1]).unwrap() == versions[1]);
    }

    #[test]
    fn changed_bytes_are_refused() {
        let (_folder, journal) = journal();
        let digest = journal.put(b"2 failed").unwrap();
        assert_eq!(
            journal.find_artifact(&digest.hex()[..8]).unwrap().as_ref(),
            Some(&digest)
        );
        journal
            .write(|database| Ok(database.execute("UPDATE artifacts SET bytes = x'30'", [])?))
            .unwrap();
        assert!(matches!(
            journal.get(&digest),
            Err(JournalError::BadArtifact(_))
        ));
    }
}
