//! Finds the repository's file for a path as a report writes it.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use ringfence_sdk::check::tree;

use crate::layout::file_name;

/// Resolves paths against the tree, which it lists only if it has to.
#[derive(Default)]
pub struct Locator {
    by_name: OnceCell<BTreeMap<String, Vec<String>>>,
}

impl Locator {
    /// The path from the repository's root for each path of one report.
    ///
    /// A path may be absolute, below `root`; or relative to the root, to one of `folders`, or to a
    /// folder that the report does not name, as in a subproject or a Java package. One that fits no file,
    /// or several equally well, stays as it is written.
    pub fn locate(&self, root: &str, folders: &[String], written: &[&str]) -> Vec<String> {
        let tidy = |path: &str| from_root(root, path);
        let stated = |path: &&str| {
            let below = folders
                .iter()
                .map(|folder| tidy(&format!("{folder}/{path}")));
            let mut found: Vec<_> = below.filter(|path| exists(path)).collect();
            found.dedup();
            if found.is_empty() {
                found.extend(Some(tidy(path)).filter(|path| exists(path)));
            }
            found
        };
        let mut options: Vec<Vec<String>> = written.iter().map(stated).collect();
        let is_relative = |path: &str| !path.starts_with('/');
        let is_lost = |path: &str, found: &[String]| found.is_empty() && is_relative(path);
        if written
            .iter()
            .zip(&options)
            .any(|(path, found)| is_lost(path, found))
        {
            // A report that names no folder may then start from another, for all its paths.
            for (path, found) in written.iter().zip(&mut options) {
                if is_lost(path, found) || folders.is_empty() && is_relative(path) {
                    *found = self.ending_in(&tidy(path));
                }
            }
        }
        let paths: Vec<_> = written.iter().map(|path| tidy(path)).collect();
        choose(&paths, &options)
    }

    /// The files whose path ends so. Go's reports put the module's address before the path.
    fn ending_in(&self, path: &str) -> Vec<String> {
        let index = self.by_name.get_or_init(list_tree);
        let named = index.get(file_name(path)).map_or(&[][..], Vec::as_slice);
        let shorter = path
            .match_indices('/')
            .map(|(at, _)| &path[at + 1..])
            .filter(|_| path.ends_with(".go"));
        let fits = |tail: &str| -> Vec<String> {
            named
                .iter()
                .filter(|file| prefix_of(file, tail).is_some())
                .cloned()
                .collect()
        };
        [path]
            .into_iter()
            .chain(shorter)
            .map(fits)
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }
}

/// Among several files for a path, takes the one in the folder that explains most of the report.
fn choose(paths: &[String], options: &[Vec<String>]) -> Vec<String> {
    let mut votes = BTreeMap::<&str, usize>::new();
    for (path, files) in paths.iter().zip(options) {
        for prefix in files.iter().filter_map(|file| prefix_of(file, path)) {
            *votes.entry(prefix).or_default() += 1;
        }
    }
    let best = |(path, files): (&String, &Vec<String>)| {
        let support = |file: &String| prefix_of(file, path).map_or(0, |prefix| votes[prefix]);
        let most = files.iter().map(support).max();
        let mut leaders = files.iter().filter(|file| Some(support(file)) == most);
        leaders
            .next()
            .filter(|_| leaders.next().is_none())
            .unwrap_or(path)
            .clone()
    };
    paths.iter().zip(options).map(best).collect()
}

fn prefix_of<'a>(file: &'a str, tail: &str) -> Option<&'a str> {
    file.strip_suffix(tail)
        .filter(|prefix| prefix.is_empty() || prefix.ends_with('/'))
}

fn exists(path: &str) -> bool {
    !path.starts_with('/') && tree::kind_of(path).is_some()
}

/// Without `.`, `..`, backslashes and the root. A path outside the root stays absolute.
fn from_root(root: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root: Vec<_> = root.split('/').filter(|part| !part.is_empty()).collect();
    match parts.strip_prefix(&root[..]) {
        _ if !path.starts_with('/') => parts.join("/"),
        Some(below) => below.join("/"),
        None => format!("/{}", parts.join("/")),
    }
}

fn list_tree() -> BTreeMap<String, Vec<String>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    let mut pending = tree::children("");
    while let Some(path) = pending.pop() {
        let children = tree::children(&path);
        pending.extend(children.iter().map(|name| format!("{path}/{name}")));
        if children.is_empty() {
            by_name
                .entry(file_name(&path).to_owned())
                .or_default()
                .push(path);
        }
    }
    by_name
}

#[cfg(test)]
mod tests {
    use ringfence_sdk::check::testing;

    use super::*;

    fn locate(folders: &[&str], written: &[&str]) -> Vec<String> {
        let files = [
            "src/a.js",
            "web/src/a.js",
            "web/src/b.js",
            "m/java/org/A.java",
            "x/u.py",
            "y/u.py",
            "pkg/p.go",
        ];
        testing::set_tree(files.map(|path| testing::file(path, "")));
        let folders: Vec<_> = folders.iter().map(|&folder| folder.into()).collect();
        Locator::default().locate("/work", &folders, written)
    }

    #[test]
    fn every_way_to_write_a_path_finds_its_file() {
        assert_eq!(
            locate(&[], &["/work/src/a.js", "./src/a.js", "web\\..\\src\\a.js"]),
            ["src/a.js"; 3]
        );
        assert_eq!(locate(&["/work/web"], &["src/a.js"]), ["web/src/a.js"]);
        assert_eq!(locate(&[], &["org/A.java"]), ["m/java/org/A.java"]);
        assert_eq!(locate(&[], &["example.com/mod/pkg/p.go"]), ["pkg/p.go"]);
    }

    #[test]
    fn the_rest_of_the_report_settles_a_doubt() {
        assert_eq!(
            locate(&[], &["src/a.js", "src/b.js"]),
            ["web/src/a.js", "web/src/b.js"]
        );
    }

    #[test]
    fn a_doubtful_or_outside_path_is_given_to_no_file() {
        assert_eq!(locate(&[], &["u.py"]), ["u.py"]);
        assert_eq!(locate(&["x", "y"], &["u.py"]), ["u.py"]);
        assert_eq!(locate(&[], &["/workspace/x/u.py"]), ["/workspace/x/u.py"]);
    }
}
