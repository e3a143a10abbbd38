use crate::support::Project;

/// What a snapshot changes, having checked that it left the index alone.
fn snapshot(project: &Project) -> String {
    let index = project.host("cksum .git/index");
    let tree = project.repo().snapshot_working_tree().unwrap().tree;
    assert_eq!(project.host("cksum .git/index"), index);
    project.changes(tree)
}

#[test]
fn it_has_the_files_on_disk_whatever_is_staged() {
    let project = Project::new(
        "mkdir folder; for f in a b c d kind folder/a assumed; do echo 1 >$f; done; echo '*.log' >.gitignore",
    );
    assert_eq!(snapshot(&project), "");
    project.host(
        "echo 2 >a; git add a; echo 1 >a; echo 2 >b; rm c; chmod +x d; rm -r kind folder; ln -s a kind; echo 1 >folder
         git update-index --assume-unchanged assumed; echo 2 >assumed; mkdir new; touch new/a new/a.log forced.log; git add -f forced.log
         git init -q nested; touch nested/a; mkfifo pipe",
    );
    assert_eq!(
        snapshot(&project),
        "M assumed M b D c M d A folder D folder/a A forced.log T kind A new/a"
    );
}

#[test]
fn a_link_is_stored_as_its_target_and_never_followed() {
    let project = Project::new("echo 1 >a");
    project.host("ln -s ../outside/file out; ln -s nowhere dangling");
    let tree = project.repo().snapshot_working_tree().unwrap().tree;
    let show = format!("git cat-file blob {tree}:out; git cat-file blob {tree}:dangling");
    assert_eq!(project.host(&show), "../outside/filenowhere");
}

#[test]
fn a_sparse_or_split_index_loses_nothing() {
    for mode in [
        "git sparse-checkout set --sparse-index in",
        "git sparse-checkout set in",
        "git update-index --split-index",
    ] {
        let project = Project::new("mkdir in out; echo 1 >in/a; echo 1 >out/a");
        project.host(&format!("{mode}; echo 2 >in/a"));
        assert_eq!(snapshot(&project), "M in/a", "{mode}");
    }
}

#[test]
fn it_follows_the_users_line_ending_and_mode_settings() {
    let project = Project::new("echo 1 >a; echo 1 >b");
    project.host(r"git config core.autocrlf true; git config core.filemode false; printf '1\r\n' >a; chmod +x b");
    assert_eq!(snapshot(&project), "");
}

#[test]
fn a_conflict_is_taken_as_it_stands_on_disk() {
    let project = Project::new("echo 1 >a");
    project.commit("git switch -qc other; echo 2 >a");
    project.commit("git switch -q main; echo 3 >a");
    project.host("git merge other || echo 4 >a");
    assert_eq!(snapshot(&project), "M a");
}
