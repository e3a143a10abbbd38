//! Folders in Exercism's layout, as Aider's polyglot benchmark has them.

use std::fs;
use std::path::Path;

use ringfence_config::{Order, Problem};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::task::Code;
use crate::{EvalError, Result, Task};

const ABOUT: &str = ".meta/config.json";
const HELD_OUT: &str = ".meta/held-out";
/// In reading order. Only the second has to be there.
const DOCUMENTS: [&str; 3] = [
    "introduction.md",
    "instructions.md",
    "instructions.append.md",
];
/// These hold solutions, or are no part of the exercise.
const LEFT_OUT: [&str; 4] = [".meta", ".approaches", ".articles", ".git"];
/// As deep as `LANGUAGE/exercises/practice/NAME`.
const MAX_DEPTH: usize = 4;

#[derive(Deserialize)]
struct About {
    files: Files,
}

#[derive(Deserialize)]
struct Files {
    solution: Vec<String>,
}

pub(crate) fn find(top: &Path) -> Result<Vec<Task>> {
    let top = top.canonicalize().map_err(EvalError::at(top))?;
    let mut tasks = Vec::new();
    for entry in WalkDir::new(&top).max_depth(MAX_DEPTH).sort_by_file_name() {
        let folder = entry.map_err(EvalError::at(&top))?.into_path();
        if folder.join(ABOUT).is_file() {
            tasks.push(read(&folder, &id_of(&folder, &top))?);
        }
    }
    Ok(tasks)
}

/// Its path from `top`, less the folders that every exercise is in.
fn id_of(folder: &Path, top: &Path) -> String {
    let below = folder.strip_prefix(top).ok().filter(|below| *below != "");
    let parts = below
        .or(folder.file_name().map(Path::new))
        .unwrap_or(folder)
        .iter();
    let parts = parts.filter(|part| *part != "exercises" && *part != "practice");
    parts
        .map(|part| part.to_string_lossy())
        .collect::<Vec<_>>()
        .join("-")
}

fn read(folder: &Path, id: &str) -> Result<Task> {
    let text_of = |path: &Path| -> Result<String> {
        let bytes = fs::read(path).map_err(EvalError::at(path))?;
        Ok(Problem::decode(&path.to_string_lossy(), &bytes)?.into())
    };
    let about = folder.join(ABOUT);
    let About { files } = serde_json::from_str(&text_of(&about)?).map_err(EvalError::at(&about))?;
    let mut text = format!(
        "# Solve {id}\n\nWrite the solution in {}, so that all tests pass.\n",
        files.solution.join(", ")
    );
    for name in DOCUMENTS {
        let path = folder.join(".docs").join(name);
        if name == DOCUMENTS[1] || path.exists() {
            text += &format!("\n{}", text_of(&path)?);
        }
    }
    let order = ringfence_config::parse_order(&folder.join(format!("{id}.md")), text.as_bytes())?;
    Ok(Task {
        order: Order {
            proves: vec!["*".into()],
            ..order
        },
        held_out: Some(folder.join(HELD_OUT)).filter(|path| path.is_dir()),
        code: Code::Exercise(folder.into()),
    })
}

/// Copies all that a worker may see. Links are left out: they could name any file of the user's.
pub(crate) fn copy(folder: &Path, to: &Path) -> Result<()> {
    let walk = WalkDir::new(folder).min_depth(1).into_iter();
    for entry in walk.filter_entry(|entry| !LEFT_OUT.iter().any(|name| entry.file_name() == *name))
    {
        let entry = entry.map_err(EvalError::at(folder))?;
        let target = to.join(
            entry
                .path()
                .strip_prefix(folder)
                .expect("the walk stays inside"),
        );
        if entry.file_type().is_dir() {
            fs::create_dir(&target).map_err(EvalError::at(&target))?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), &target).map_err(EvalError::at(entry.path()))?;
        }
    }
    Ok(())
}
