//! The `paths` of a command in a subfolder: all that is not plainly another project's, or prose.

use std::collections::BTreeSet;

use crate::command::Command;
use crate::project_files::{ProjectFiles, is_within, join};

const PROSE: [&str; 8] = ["md", "mdx", "rst", "adoc", "png", "jpg", "gif", "svg"];
const CODE: [&str; 14] = [
    "py", "js", "jsx", "mjs", "ts", "tsx", "vue", "rs", "go", "java", "kt", "rb", "php", "cs",
];
const NOT_FOR_TESTS: [&str; 3] = ["doc", "docs", "examples"];

/// `projects` are the folders of all the repository's projects. None if it runs for any change.
pub(crate) fn paths(
    command: &Command,
    files: &ProjectFiles,
    projects: &BTreeSet<String>,
) -> Option<Vec<String>> {
    let (endings, uses) = command.reach.as_ref()?;
    let own = Vec::from_iter([&command.dir].into_iter().chain(uses));
    if own.iter().any(|it| it.is_empty()) {
        return None;
    }
    let mut folders = BTreeSet::from_iter(own.iter().map(|it| (*it).clone()));
    let mut loose = BTreeSet::new();
    for above in files.at(&command.dir).upwards().skip(1) {
        let entries = above.paths().map(|path| {
            path.split_once('/')
                .map_or((path, false), |(top, _)| (top, true))
        });
        for (name, is_folder) in BTreeSet::from_iter(entries) {
            let path = join(&above.dir, name);
            if !is_folder {
                loose.extend(
                    pattern_for(name, endings)
                        .map(|it| format!("/{}", join(&globset::escape(&above.dir), &it))),
                );
            } else if !name.starts_with('.')
                && !NOT_FOR_TESTS.contains(&name)
                && !projects.iter().any(|it| is_within(it, &path))
            {
                let inside = files.at(&path);
                let found = BTreeSet::from_iter(
                    inside.paths().map(ending).filter(|it| !PROSE.contains(it)),
                );
                let is_data = !found.is_empty() && !CODE.iter().any(|it| found.contains(it));
                folders.extend(
                    (is_data || endings.iter().any(|it| found.contains(it))).then_some(path),
                );
            }
        }
    }
    let folders = folders
        .iter()
        .map(|it| format!("{}/**", globset::escape(it)));
    Some(folders.chain(loose).collect())
}

/// For a file that may be settings which several projects share.
fn pattern_for(name: &str, own: &[&str]) -> Option<String> {
    let ending = ending(name);
    let is_foreign = PROSE.contains(&ending) || CODE.contains(&ending) && !own.contains(&ending);
    match () {
        () if name.starts_with('.') => name.starts_with(".env").then(|| ".env*".into()),
        () if is_foreign || ending.is_empty() => None,
        () => Some(format!("*.{}", globset::escape(ending))),
    }
}

fn ending(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or("", |(_, ending)| ending)
}
