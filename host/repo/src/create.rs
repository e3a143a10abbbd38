use std::path::Path;

use git2::{IndexAddOption, Repository, RepositoryInitOptions};

use crate::commits::{EMAIL, NAME};
use crate::{Repo, Result};

impl Repo {
    /// Makes a folder a repository of its own, with all its files in one commit on `main`.
    /// Commits there are ringfence's, and are not signed.
    pub fn create_from_files(root: &Path) -> Result<Self> {
        crate::open::allow_partial_clones();
        let git = Repository::init_opts(
            root,
            RepositoryInitOptions::new()
                .initial_head("main")?
                .external_template(false),
        )?;
        let mut config = git.config()?;
        config.set_str("user.name", NAME)?;
        config.set_str("user.email", EMAIL)?;
        config.set_bool("commit.gpgSign", false)?;
        let mut index = git.index()?;
        index.add_all(["*"], IndexAddOption::FORCE, None)?;
        index.write()?;
        let (author, tree) = (git.signature()?, git.find_tree(index.write_tree()?)?);
        git.commit(
            Some("HEAD"),
            &author,
            &author,
            "Start the project\n",
            &tree,
            &[],
        )?;
        Self::open(root)
    }
}
