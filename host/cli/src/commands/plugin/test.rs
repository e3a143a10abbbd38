use std::fs;
use std::path::{Component, Path, PathBuf};

use bytesize::ByteSize;
use indicatif::HumanCount;
use ringfence_authoring::{CaseRunner, Project, Tried, cases, read_component};
use ringfence_config::Home;
use ringfence_trace::OkOrTrace;
use serde_json::{Value, json};

use crate::error::CliError;
use crate::exit::Exit;
use crate::runs::RunFormat;
use crate::terminal::{self, BAD, FAINT, GOOD, Inert, STRONG, count, indented};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The project's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Try only these cases
    #[arg(long, value_name = "CASE,…", value_delimiter = ',')]
    only: Vec<String>,
    /// Accept what the plugin does, by writing each case's expected.txt
    #[arg(long)]
    update: bool,
    /// Try this component, and build nothing
    #[arg(long, value_name = "FILE")]
    component: Option<PathBuf>,
    /// How the results are written
    #[arg(long, value_enum, default_value_t)]
    format: RunFormat,
}

pub(crate) fn run(args: Args) -> Result<Exit, CliError> {
    let component = match args.component {
        Some(file) => file,
        None => Project::open(&args.folder)?.build()?,
    };
    let cases = cases(&args.folder, &args.only)?;
    let runner = CaseRunner::new(
        ringfence_builtins::ALL,
        Home::locate()?,
        &read_component(&component)?,
    )?;
    let mut failed = 0;
    for case in &cases {
        let name = case.file_name().unwrap_or_default().to_string_lossy();
        let tried = runner.try_case(case, args.update)?;
        failed += usize::from(!tried.mismatches.is_empty());
        match args.format {
            RunFormat::Text => terminal::print(text(&args.folder, &name, &tried)),
            RunFormat::Json => terminal::print_json(&object(&name, &tried)),
        }?;
    }
    let total = count(cases.len(), "case");
    if failed > 0 {
        terminal::tell(format_args!("{BAD}fail{BAD:#}: {failed} of {total}\n"));
        return Ok(Exit::Fail);
    }
    terminal::tell(format_args!("{GOOD}pass{GOOD:#}: {total}\n"));
    Ok(Exit::Pass)
}

fn object(name: &str, tried: &Tried) -> Value {
    json!({
        "case": name,
        "verdict": if tried.mismatches.is_empty() { "pass" } else { "fail" },
        "fuel": tried.usage.fuel,
        "memory_bytes": tried.usage.memory_bytes,
        "result": tried.transcript,
        "log": tried.usage.log,
        "problems": Vec::from_iter(tried.mismatches.iter().map(ToString::to_string)),
    })
}

fn text(project: &Path, name: &str, tried: &Tried) -> String {
    let (style, word) = match (tried.mismatches.is_empty(), tried.updated) {
        (true, true) => (GOOD, "updated"),
        (true, false) => (GOOD, "ok"),
        (false, _) => (BAD, "failed"),
    };
    let (fuel, memory) = (
        HumanCount(tried.usage.fuel),
        ByteSize(tried.usage.memory_bytes),
    );
    let mut text = format!(
        "{style}{word}{style:#} {STRONG}{}{STRONG:#} {FAINT}({fuel} fuel, {memory} of memory){FAINT:#}\n",
        Inert(name)
    );
    text += &indented("  log | ", &tried.usage.log);
    text += &indented("  ", &tried.transcript);
    text.extend(panicking_line(project, &tried.transcript));
    for mismatch in &tried.mismatches {
        text += &format!(
            "  {BAD}problem:{BAD:#} {}",
            indented("    ", &mismatch.to_string()).trim_start()
        );
    }
    text
}

/// The line that a panic names, if it is the project's own.
fn panicking_line(project: &Path, transcript: &str) -> Option<String> {
    let mut place = transcript.split_once("crashed: panicked at ")?.1.split(':');
    let (file, number) = (
        Path::new(place.next()?),
        place.next()?.parse::<usize>().ok()?,
    );
    let is_inside = file
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    let source = fs::read_to_string(is_inside.then(|| project.join(file))?).ok_or_trace()?;
    let line = source.lines().nth(number.checked_sub(1)?)?;
    Some(indented(&format!("  {number} | "), line))
}
