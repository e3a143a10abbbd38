//! The spec folders of Spec Kit, OpenSpec and Kiro, read as orders.

use std::path::Path;

use ringfence_trace::OkOrTrace;
use walkdir::WalkDir;

use super::{MAX_BYTES, MAX_ID, Order, OrderKind, markdown, slug};
use crate::{Problem, files};

/// The documents that say what is wanted, in Kiro (two), OpenSpec and Spec Kit. A folder needs one.
const LEADS: [&str; 4] = ["bugfix.md", "requirements.md", "proposal.md", "spec.md"];
/// What follows it, from what to how. A name that ends in `/` stands for all in that folder.
const OTHERS: [&str; 8] = [
    "specs/",
    "plan.md",
    "design.md",
    "research.md",
    "data-model.md",
    "contracts/",
    "quickstart.md",
    "tasks.md",
];
/// As deep as OpenSpec's `specs/AREA/CAPABILITY/spec.md`.
const MAX_DEPTH: usize = 4;

/// Whether a folder holds one feature's documents, and not several orders.
pub fn is_spec_folder(folder: &Path) -> bool {
    let mut entries = folder
        .read_dir()
        .ok_or_trace()
        .into_iter()
        .flatten()
        .flatten();
    entries.any(|entry| is_lead(&entry.file_name().to_string_lossy()))
}

/// Makes one order of a feature's documents. Its id is the folder's name.
pub fn order_from_folder(folder: &Path) -> Result<Order, Box<Problem>> {
    let shown = folder.to_string_lossy();
    let refuse = |message: &str| Problem::of_file(&shown, message);
    let names = documents(folder).map_err(|error| refuse(&error.to_string()))?;
    let Some(lead) = names
        .first()
        .filter(|it| is_lead(it) && !folder.join(it).is_symlink())
    else {
        return Err(refuse(
            "the folder has no spec.md (Spec Kit), proposal.md (OpenSpec), requirements.md or bugfix.md (Kiro); \
                 name the folder of one feature, or a Markdown file",
        ));
    };
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    if !(1..=MAX_ID).contains(&slug(&name).len()) {
        return Err(refuse(&format!(
            "the folder's name is the order's id, and must have 1 to {MAX_ID} characters"
        )));
    }
    let wanted = read(&folder.join(lead))?;
    if wanted.is_empty() {
        return Err(refuse(&format!("{lead} is empty; say what is to be done")));
    }
    let title = title(&wanted).map_or_else(|| name.replace(['-', '_'], " "), String::from);
    let text = format!("# {title}\n{}", join(folder, &names)?);
    Ok(Order {
        kind: match lead.eq_ignore_ascii_case("bugfix.md") {
            true => OrderKind::Bug,
            false => OrderKind::Feature,
        },
        path: Some(folder.into()),
        ..super::new_order(&shown, slug(&name), &text)?
    })
}

fn is_lead(name: &str) -> bool {
    LEADS.iter().any(|lead| lead.eq_ignore_ascii_case(name))
}

/// Each document under its name. It reads no further once that is too much for an order.
fn join(folder: &Path, names: &[String]) -> Result<String, Box<Problem>> {
    let mut text = String::new();
    for name in names {
        // In a cloned repository a link could name any file of the user's. In the jail it is harmless.
        let content = match folder.join(name).read_link() {
            Ok(target) => format!(
                "This is a symbolic link to `{}`. Read it in the repository.",
                target.display()
            ),
            Err(_) => read(&folder.join(name))?,
        };
        text += &format!("\n<!-- {name} -->\n\n{content}\n");
        if text.len() > MAX_BYTES {
            break;
        }
    }
    Ok(text)
}

/// In reading order.
fn documents(folder: &Path) -> walkdir::Result<Vec<String>> {
    let mut ranked = Vec::new();
    let walk = WalkDir::new(folder)
        .min_depth(1)
        .max_depth(MAX_DEPTH)
        .into_iter();
    for entry in walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let entry = entry?;
        let name = entry
            .path()
            .strip_prefix(folder)
            .unwrap_or(entry.path())
            .to_string_lossy()
            .into_owned();
        let is_document = entry.file_type().is_file() || entry.file_type().is_symlink();
        if let Some(rank) = rank(&name.to_lowercase()).filter(|_| is_document) {
            ranked.push((rank, name));
        }
    }
    ranked.sort();
    Ok(ranked.into_iter().map(|(_, name)| name).collect())
}

fn rank(name: &str) -> Option<usize> {
    let is_text = [".md", ".yaml", ".yml", ".json", ".graphql", ".proto"]
        .iter()
        .any(|ending| name.ends_with(ending));
    LEADS.iter().chain(&OTHERS).position(|known| {
        name == *known || known.ends_with('/') && name.starts_with(known) && is_text
    })
}

fn read(path: &Path) -> Result<String, Box<Problem>> {
    let shown = path.to_string_lossy();
    let bytes = files::read(path, MAX_BYTES as u64).map_err(|error| {
        let advice = "move it out of the folder and refer to it by path";
        Problem::of_file(&shown, &format!("{}; {advice}", error.source))
    })?;
    Ok(markdown(&shown, &bytes)?.trim().into())
}

/// Of `# Feature Specification: Photo albums`. Kiro's `# Requirements Document` names no feature.
fn title(document: &str) -> Option<&str> {
    let heading = document.lines().find_map(|line| line.strip_prefix("# "))?;
    Some(heading.split_once(':')?.1.trim()).filter(|title| !title.is_empty())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn order(files: &[(&str, &str)]) -> Result<Order, Box<Problem>> {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path().join("001-Photo albums");
        for (name, content) in files {
            fs::create_dir_all(folder.join(name).with_file_name("")).unwrap();
            fs::write(folder.join(name), content).unwrap();
        }
        fs::write(temporary.path().join("private"), "not to be sent").unwrap();
        std::os::unix::fs::symlink("../private", folder.join("research.md")).unwrap();
        crate::order_from_folder(&folder)
    }

    fn documents_of(names: &str) -> String {
        let text = order(&names.split(' ').map(|name| (name, "x")).collect::<Vec<_>>())
            .unwrap()
            .text;
        text.lines()
            .filter_map(|line| line.strip_prefix("<!-- ")?.strip_suffix(" -->"))
            .filter(|name| *name != "research.md")
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn a_link_is_named_and_not_read() {
        let text = order(&[("spec.md", "x")]).unwrap().text;
        assert!(text.contains("link to `../private`") && !text.contains("not to be sent"));
    }

    #[test]
    fn each_tools_documents_go_from_what_to_how() {
        for names in [
            "spec.md plan.md data-model.md contracts/api.yaml tasks.md",
            "proposal.md specs/auth/spec.md specs/cli/spec.md design.md tasks.md",
            "Requirements.md design.md TASKS.md",
        ] {
            assert_eq!(
                documents_of(&format!(
                    "{names} .openspec.yaml checklists/requirements.md contracts/a.png"
                )),
                names
            );
        }
    }

    #[test]
    fn the_folder_gives_the_id_and_a_bugfix_the_kind() {
        let feature = order(&[(
            "spec.md",
            "\u{feff}# Feature Specification: Albums\r\n\r\nText\r\n",
        )])
        .unwrap();
        assert_eq!(
            (feature.id.as_str(), feature.title(), feature.kind),
            ("001-photo-albums", "Albums", OrderKind::Feature)
        );
        assert!(feature.text.contains("Albums\n\nText\n"));
        let bug = order(&[("bugfix.md", "# Bugfix Requirements Document")]).unwrap();
        assert_eq!(
            (bug.title(), bug.kind),
            ("001 Photo albums", OrderKind::Bug)
        );
    }

    #[test]
    fn any_line_ending_reads_the_same() {
        let order = order(&[("spec.md", "# Spec: Albums\rText\r")]).unwrap();
        assert_eq!(order.title(), "Albums");
    }

    #[test]
    fn any_other_folder_is_refused() {
        let message = |files| order(files).unwrap_err().message;
        assert!(
            message(&[("tasks.md", "x"), ("a/spec.md", "x")])
                .starts_with("the folder has no spec.md")
        );
        assert!(message(&[("spec.md", "\n")]).starts_with("spec.md is empty"));
    }
}
