//! The packages that a manifest names, for people to read.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use serde_json::Value;

/// Each with its version. A lock file, or a manifest that does not parse, has none.
pub(super) fn packages(path: &str, content: &[u8]) -> BTreeSet<String> {
    let text = content.to_str_lossy();
    let text = text.trim_start_matches('\u{feff}');
    let (name, mut found) = (path.rsplit('/').next().unwrap_or(path), BTreeSet::new());
    let lines = text.lines().map(str::trim);
    match name {
        "package.json" | "composer.json" => walk(
            &serde_json::from_str(text).unwrap_or_default(),
            false,
            &mut found,
        ),
        "Cargo.toml" | "pyproject.toml" => {
            walk(&toml::from_str(text).unwrap_or_default(), false, &mut found)
        }
        "go.mod" => found.extend(
            lines
                .filter(|it| it.contains(" v"))
                .map(|it| it.trim_start_matches("require ").into()),
        ),
        "Gemfile" => found.extend(lines.filter_map(|it| Some(it.strip_prefix("gem ")?.into()))),
        _ if name.ends_with(".txt") || name.ends_with(".in") => {
            found.extend(
                lines
                    .filter(|it| it.starts_with(char::is_alphanumeric))
                    .map(String::from),
            );
        }
        _ => {}
    }
    found
}

/// `is_listed`: a key above says that these are dependencies.
fn walk(value: &Value, is_listed: bool, found: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) if is_listed => {
            found.extend(items.iter().filter_map(Value::as_str).map(String::from))
        }
        Value::Object(table) => {
            for (key, value) in table {
                match value {
                    Value::String(version) if is_listed => {
                        _ = found.insert(format!("{key} {version}"))
                    }
                    Value::Object(_) if is_listed => _ = found.insert(format!("{key} {value}")),
                    _ => {
                        let lists =
                            key.to_lowercase().contains("dependenc") || key.starts_with("require");
                        walk(value, is_listed || lists, found);
                    }
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_manifest_names_its_packages_and_nothing_else() {
        let cases = [
            (
                "web/package.json",
                r#"{"name": "web", "devDependencies": {"ms": "^2"}}"#,
                "ms ^2",
            ),
            (
                "Cargo.toml",
                "[package]\nname = 'a'\n[target.x.dependencies]\nitoa = '1'",
                "itoa 1",
            ),
            (
                "pyproject.toml",
                "[project]\nname = 'a'\ndependencies = ['six>=1']",
                "six>=1",
            ),
            (
                "pyproject.toml",
                "[dependency-groups]\ndev = ['six']",
                "six",
            ),
            (
                "pyproject.toml",
                "[tool.poetry.group.dev.dependencies]\nsix = '*'",
                "six *",
            ),
            (
                "go.mod",
                "module a\ngo 1.22\nrequire b.org/c v1.0.0",
                "b.org/c v1.0.0",
            ),
            ("requirements.txt", "# all\n-r base.txt\nsix==1", "six==1"),
        ];
        for (path, text, expected) in cases {
            assert_eq!(Vec::from_iter(packages(path, text.as_bytes())), [expected]);
        }
    }
}
