//! Times `ringfence report` on a run of 10,000 events.
//!
//!     ringfence demo --keep FOLDER
//!     cargo bench -p ringfence --bench report -- FOLDER
//!
//! It adds a run to that repository's journal: its first, with the agent's first action repeated.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use ringfence_journal::{Claim, Journal};
use ringfence_record::Event;
use ringfence_repo::Repo;

const EVENTS: usize = 10_000;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().skip(1).find(|word| word != "--bench");
    let folder = PathBuf::from(folder.ok_or("name a repository that has a run")?);
    let journal = Journal::open(&Repo::open(&folder)?.state_dir())?;
    let entries = journal.events::<Event>(journal.runs()?.first().ok_or("it has no run")?)?;
    let find = |is_it: fn(&Event) -> bool| {
        entries
            .iter()
            .position(|entry| is_it(&entry.event))
            .ok_or("no agent acted")
    };
    let (start, end) = (
        find(|it| matches!(it, Event::Acting { .. }))?,
        find(|it| matches!(it, Event::Acted { .. }))?,
    );
    let action = &entries[start..=end];
    let padding =
        std::iter::repeat_n(action, (EVENTS - entries.len()).div_ceil(action.len())).flatten();

    let claim = Claim {
        id: "bench",
        text: "bench",
        path: None,
    };
    let run = journal.begin(&claim, &entries[0].event, &[], |_| unreachable!())?;
    for entry in entries[1..start]
        .iter()
        .chain(padding)
        .chain(&entries[start..])
    {
        journal.append(&run, &entry.event)?;
    }
    println!("{} events", journal.events::<Event>(&run)?.len());
    for format in ["text", "markdown", "html"] {
        let mut report = Command::new(env!("CARGO_BIN_EXE_ringfence"));
        report
            .current_dir(&folder)
            .args(["report", "bench", "--format", format]);
        let mut times = Vec::new();
        for _ in 0..5 {
            let began = Instant::now();
            assert!(report.output()?.status.success());
            times.push(began.elapsed());
        }
        times.sort();
        println!("{format:8} {:.0?}, the median of 5", times[2]);
    }
    Ok(())
}
