use std::path::Path;

use ringfence_journal::{Journal, Piece, RunId};
use ringfence_project::Host;
use ringfence_record::{Event, Run};
use ringfence_run::{Sort, named_artifacts};
use ringfence_trace::OkOrTrace;

use super::secrets::{Secrets, require_none, require_searchable};
use super::{
    EVENTS, FORMAT, MANIFEST, Manifest, PAYLOAD_TYPE, archive, artifact_name, object_name,
};
use crate::envelope::Envelope;
use crate::{Result, SigningKey};

/// Writes a run to one signed file. What the held-out tests printed and wrote stays here.
pub fn export(
    host: &Host,
    journal: &Journal,
    id: &RunId,
    path: &Path,
    secrets: Secrets,
) -> Result<()> {
    let (repo, chain) = (&host.repo, journal.chain(id)?);
    let events = Vec::from_iter(chain.entries::<Event>()?.into_iter().map(|it| it.event));
    let run = Run::from_events(id, &events)?;
    let _lock = journal.lock(&run.start.order.id)?;
    let roots = Vec::from_iter(events.iter().flat_map(Event::objects));
    let target = run.start.target.as_ref();
    let target = target.and_then(|name| repo.resolve(&format!("refs/heads/{name}")).ok_or_trace());
    let branch = target.map_or_else(|| repo.head(), Ok)?;
    let parcel = repo.parcel(&roots, run.start.base, branch)?;

    let artifacts = pieces(journal, &events)?;
    if secrets == Secrets::Refuse {
        require_searchable(journal, &run.start)?;
        require_none(host, run.start.base, &chain, &artifacts, &parcel, &roots)?;
    }

    let key = SigningKey::open(&host.home)?;
    let manifest = Manifest {
        format: FORMAT,
        key: key.public(),
        run: run.id.clone(),
        head: chain.head().into(),
        running_ms: journal.spent_by_run(&run.id)?.time.as_millis() as u64,
        needs: parcel.needs,
        objects: parcel.objects.keys().copied().collect(),
        artifacts,
    };
    let sealed = Envelope::seal(&key, PAYLOAD_TYPE, &manifest).to_json();
    let line = |link| serde_json::to_string(link).expect("a link is plain data") + "\n";
    let events: String = chain.links().iter().map(line).collect();

    let mut members = vec![
        (MANIFEST.into(), sealed.into()),
        (EVENTS.into(), events.into()),
    ];
    let artifacts = manifest.artifacts.into_iter();
    members.extend(artifacts.map(|piece| (artifact_name(&piece.digest), piece.bytes)));
    members.extend((parcel.objects.into_iter()).map(|(id, bytes)| (object_name(id), bytes)));
    archive::write(path, &members)
}

/// Each artifact once. One that mostly repeats the one before is kept as its difference from that.
fn pieces(journal: &Journal, events: &[Event]) -> Result<Vec<Piece>> {
    let mut named = named_artifacts(journal, events)?;
    named.retain(|(sort, _)| *sort != Sort::HeldOut);
    let (mut pieces, mut before) = (Vec::<Piece>::new(), Vec::new());
    journal.read_each(named.iter().map(|(_, digest)| digest), |_, bytes| {
        let earlier = pieces
            .last()
            .filter(|_| named[pieces.len()].0 != Sort::Plain);
        let difference = earlier
            .map(|earlier| Piece::after(Some((&earlier.digest, &before[..])), bytes))
            .filter(|piece| piece.bytes.len() < bytes.len() / 2);
        pieces.push(difference.unwrap_or_else(|| Piece::after(None, bytes)));
        bytes.clone_into(&mut before);
    })?;
    Ok(pieces)
}
