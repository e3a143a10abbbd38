//! Turns a task of PDM, Poe or taskipy in `pyproject.toml` into the script that does the same.

use toml::{Table, Value};

use crate::project_files::ProjectFiles;
use crate::shell::exports;

const TABLES: [(&str, &str); 3] = [("pdm", "scripts"), ("poe", "tasks"), ("taskipy", "tasks")];

/// Empty if there is no such task.
pub(crate) fn script(files: &ProjectFiles, name: &str) -> String {
    let find = || {
        let manifest: Table = files.text("pyproject.toml").ok()?.parse().ok()?;
        let tools = manifest.get("tool")?;
        let task =
            (TABLES.iter()).find_map(|(tool, table)| tools.get(tool)?.get(table)?.get(name))?;
        let command = task.get("cmd").or(task.get("shell")).unwrap_or(task);
        let env = task
            .get("env")
            .and_then(Value::as_table)
            .into_iter()
            .flatten();
        let env = env.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.into())));
        Some(exports(&env.collect()) + &command.as_str()?.replace("{args}", ""))
    };
    find().unwrap_or_default()
}
