//! Which commits descend from which, without a walk through the history for each question.

use std::collections::HashMap;

use ringfence_repo::{ObjectId, Repo};

use crate::Result;

/// Some commits, cut into lines with no merge in them. Git is asked about any other commit.
pub(super) struct Ancestry<'a> {
    repo: &'a Repo,
    /// For each commit: its line's first commit, and its own place among all, oldest first.
    places: HashMap<ObjectId, (ObjectId, usize)>,
    /// By its first commit, what each line forks from or merges.
    parents: HashMap<ObjectId, Vec<ObjectId>>,
    /// By the first commit of a line, or a commit in none, and by another commit.
    answers: HashMap<(ObjectId, ObjectId), bool>,
}

impl<'a> Ancestry<'a> {
    /// The `commits` are those of a range, oldest first, each with its parents.
    pub(super) fn new(repo: &'a Repo, commits: &[(ObjectId, Vec<ObjectId>)]) -> Self {
        let (mut places, mut parents) = (HashMap::new(), HashMap::new());
        let mut line_ending_at = HashMap::new();
        for (place, (commit, its_parents)) in commits.iter().enumerate() {
            let continued = match its_parents[..] {
                [parent] => line_ending_at.remove(&parent),
                _ => None,
            };
            let line = continued.unwrap_or(*commit);
            parents.entry(line).or_insert_with(|| its_parents.clone());
            line_ending_at.insert(*commit, line);
            places.insert(*commit, (line, place));
        }
        Self {
            repo,
            places,
            parents,
            answers: HashMap::new(),
        }
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub(super) fn has(&mut self, tip: ObjectId, commit: ObjectId) -> Result<bool> {
        let mut path = vec![tip];
        while let Some(&at) = path.last() {
            if self.known(at, commit).is_some() {
                path.pop();
                continue;
            }
            let Some(&(line, _)) = self.places.get(&at) else {
                let answer = self.repo.history_has(at, commit)?;
                self.answers.insert((at, commit), answer);
                continue;
            };
            let parents = &self.parents[&line];
            let has_it = (parents.iter()).any(|&it| self.known(it, commit) == Some(true));
            match parents.iter().find(|&&it| self.known(it, commit).is_none()) {
                Some(&parent) if !has_it => path.push(parent),
                _ => _ = self.answers.insert((line, commit), has_it),
            }
        }
        Ok(self.known(tip, commit) == Some(true))
    }

    fn known(&self, tip: ObjectId, commit: ObjectId) -> Option<bool> {
        let asked = match (self.places.get(&tip), self.places.get(&commit)) {
            _ if tip == commit => return Some(true),
            (Some((_, place)), Some((_, other))) if place < other => return Some(false),
            (Some((line, _)), Some((other, _))) if line == other => return Some(true),
            (Some((line, _)), _) => *line,
            // Nothing before a range descends from a commit in it.
            (None, Some(_)) => return Some(false),
            (None, None) => tip,
        };
        self.answers.get(&(asked, commit)).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A real repository's commits, oldest first, with parents that `choose` picks among the earlier ones.
    fn history(
        length: usize,
        mut choose: impl FnMut(usize) -> Vec<usize>,
    ) -> (tempfile::TempDir, Repo, Vec<(ObjectId, Vec<ObjectId>)>) {
        let folder = tempfile::tempdir().unwrap();
        let repo = Repo::create_from_files(folder.path()).unwrap();
        let root = repo.head().unwrap();
        let (tree, mut commits) = (repo.tree_of(root).unwrap(), vec![(root, Vec::new())]);
        for number in 1..length {
            let parents = Vec::from_iter(choose(number).into_iter().map(|it| commits[it].0));
            let lines = String::from_iter(parents.iter().map(|it| format!("parent {it}\n")));
            let who = "A <a@example.com> 0 +0000";
            let text = format!("tree {tree}\n{lines}author {who}\ncommitter {who}\n\n{number}\n");
            let git = git2::Repository::open(folder.path()).unwrap();
            let id = git
                .odb()
                .unwrap()
                .write(git2::ObjectType::Commit, text.as_bytes());
            commits.push((id.unwrap().to_string().try_into().unwrap(), parents));
        }
        (folder, repo, commits)
    }

    #[test]
    fn every_answer_is_gits() {
        for seed in 0..5 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (_folder, repo, commits) = history(30, |number| {
                let first = random.usize(number.saturating_sub(3)..number);
                let second = Some(random.usize(..number)).filter(|_| random.u8(..4) == 0);
                [first].into_iter().chain(second).collect()
            });
            let mut ancestry = Ancestry::new(&repo, &commits[8..]);
            for &(tip, _) in commits.iter().rev() {
                for &(commit, _) in &commits {
                    let expected = repo.history_has(tip, commit).unwrap();
                    assert_eq!(ancestry.has(tip, commit).unwrap(), expected, "seed {seed}");
                }
            }
        }
    }

    #[test]
    fn commits_with_one_base_share_one_walk() {
        let (_folder, repo, commits) = history(200, |number| match number % 10 {
            0 => vec![number - 1, number - 2],
            _ => vec![number - 1],
        });
        let (range, base) = (&commits[5..], commits[0].0);
        let mut ancestry = Ancestry::new(&repo, range);
        for &(commit, _) in range.iter().rev() {
            assert!(ancestry.has(commit, base).unwrap());
        }
        assert!(ancestry.answers.len() < 200, "{}", ancestry.answers.len());
    }
}
