//! The parts of Python's project files that are about tests or dependencies.

use ringfence_runners::sections::{self, Section};
use ringfence_runners::tables;
use toml::Value;

const TEST_KEYS: [&[&str]; 6] = [
    &["tool", "pytest"],
    &["tool", "coverage"],
    &["tool", "tox"],
    &["tool", "hatch", "envs"],
    &["project", "entry-points", "pytest11"],
    &["tool", "poetry", "plugins", "pytest11"],
];

const DEPENDENCY_KEYS: [&[&str]; 11] = [
    &["build-system", "requires"],
    &["dependency-groups"],
    &["project", "dependencies"],
    &["project", "optional-dependencies"],
    &["tool", "pdm", "dev-dependencies"],
    &["tool", "poetry", "dependencies"],
    &["tool", "poetry", "dev-dependencies"],
    &["tool", "poetry", "group"],
    &["tool", "uv", "dev-dependencies"],
    &["tool", "uv", "index"],
    &["tool", "uv", "sources"],
];

pub(crate) fn graft(name: &str, tests: &[u8], code: Vec<u8>) -> Vec<u8> {
    match name {
        "pyproject.toml" => tables::graft(tests, code, &TEST_KEYS),
        _ => sections::graft(tests, &code, |text| {
            ini(text, &["tool:pytest", "coverage:", "tox:", "testenv"])
        }),
    }
}

/// `None` where the whole file counts.
pub(crate) fn dependencies(name: &str, content: &[u8]) -> Option<Vec<u8>> {
    match name {
        "pyproject.toml" => Some(tables::pick(&tables::parse(content)?, &DEPENDENCY_KEYS)),
        "uv.lock" => Some(tables::locked(&tables::parse(content)?, is_foreign)),
        "setup.py" => {
            let lines = content.split_inclusive(|byte| *byte == b'\n');
            Some(
                lines
                    .filter(|line| !line.trim_ascii_start().starts_with(b"version="))
                    .flatten()
                    .copied()
                    .collect(),
            )
        }
        "setup.cfg" => {
            let options = ini(content, &["options"]).into_iter();
            Some(
                options
                    .flat_map(|section| content[section.span].to_vec())
                    .collect(),
            )
        }
        _ => None,
    }
}

fn is_foreign(package: &Value) -> bool {
    let is_own = |source: &Value| source.get("editable").or(source.get("virtual")).is_some();
    !package.get("source").is_some_and(is_own)
}

/// The sections of an INI file whose names start in one of these ways.
fn ini(text: &[u8], starts: &[&str]) -> Vec<Section> {
    sections::headed(
        text,
        |line| Some(line.strip_prefix('[')?.split_once(']')?.0.trim()),
        |name| starts.iter().any(|start| name.starts_with(start)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: &str = "[project]\nversion = '1'\ndependencies = ['a']\n[tool.pytest.ini_options]\ntestpaths = ['tests']\n";

    #[test]
    fn metadata_may_change_and_pytests_table_may_not() {
        let bumped = BASE.replace("'1'", "'2'");
        let join = |code: &str| graft("pyproject.toml", BASE.as_bytes(), code.into());
        assert_eq!(join(&bumped), bumped.as_bytes());
        let joined = join(&format!("{bumped}addopts = '-k nothing'\n"));
        assert_eq!(tables::parse(&joined), tables::parse(bumped.as_bytes()));
    }

    #[test]
    fn a_section_added_to_setup_cfg_is_dropped() {
        let joined = graft(
            "setup.cfg",
            b"",
            b"[tool:pytest]\r\naddopts = -x\r\n[metadata]\r\nname = a\r\n".into(),
        );
        assert_eq!(joined, b"\r\n[metadata]\r\nname = a\r\n");
    }

    #[test]
    fn a_new_version_is_no_new_dependency() {
        let of = |text: &str| dependencies("pyproject.toml", text.as_bytes());
        assert_eq!(of(BASE), of(&BASE.replace("'1'", "'2'")));
        assert_ne!(of(BASE), of(&BASE.replace("'a'", "'b'")));
    }
}
