use std::path::PathBuf;

use ringfence_workspace::{Amount, LeftOut};

use crate::support::{Project, WITH_OURS, sh};

#[test]
fn a_snapshot_is_what_git_makes_of_the_same_edits() {
    let project = Project::new(
        "mkdir -p moved/in emptied remade folder build; printf '*.log\\nbuild/\\n' >.gitignore
         for f in moved/in/a emptied/a remade/a remade/b folder/a file deleted touched tool build/kept old.log; do echo $f >$f; done
         git add -f build old.log",
    );
    let edits = r#"mv moved renamed; rm -r emptied/a remade folder file deleted; mkdir remade file empty sub; echo remade/a >remade/a
        echo 1 >folder; echo 1 >file/a; touch touched; chmod +x tool; ln -s /etc/passwd link; ln tool hard
        echo 2 | tee old.log new.log build/kept build/new sub/wanted.log sub/local >/dev/null; printf '!wanted.log\r\n/local\r\n' >sub/.gitignore
        echo 3 >"$(printf 'odd \377\nname')"; echo 4 >-rf"#;
    let workspace = project.workspace("");
    assert_eq!(project.changes(workspace.snapshot().unwrap().tree), "");
    sh(&workspace, edits);
    let snapshot = workspace.snapshot().unwrap();
    project.commit(edits);
    assert_eq!(
        snapshot.tree,
        project.repo().tree_of(project.head()).unwrap()
    );
    let ignored = ["build/new", "new.log", "sub/local"];
    let ignored = ignored.map(|path| (PathBuf::from(path), LeftOut::Ignored));
    assert_eq!(snapshot.left_out, ignored);
}

#[test]
fn what_setup_left_stays_out_even_if_not_ignored() {
    let project = Project::new("mkdir src; echo 1 >src/a; echo 1 >lock");
    let workspace = project.workspace("mkdir -p .venv/lib src/a.egg-info; touch .venv/lib/a src/a.egg-info/a generated; echo 2 >lock");
    sh(
        &workspace,
        "echo 2 | tee .venv/lib/a .venv/lib/new generated src/new",
    );
    let snapshot = workspace.snapshot().unwrap();
    assert_eq!(project.changes(snapshot.tree), "A src/new");
    let named = [".venv", "generated"].map(|path| (PathBuf::from(path), LeftOut::Setup));
    assert_eq!(snapshot.left_out, named);
    assert_eq!(sh(&workspace, "git status --short"), "?? src/new\n");
}

#[test]
fn a_workspace_rebuilt_from_its_snapshot_goes_on_the_same() {
    let project = Project::new("echo 1 >a; echo 1 >b");
    let base = project.prepare("");
    let first = base.copy(project.head()).unwrap();
    sh(&first, "rm a; mkdir new; echo 1 >new/c; echo 1 >new/d");
    let rebuilt = base.copy(first.snapshot().unwrap().tree).unwrap();
    for workspace in [first, rebuilt] {
        sh(&workspace, "rm new/c; echo 2 >b");
        assert_eq!(
            project.changes(workspace.snapshot().unwrap().tree),
            "D a M b A new/d"
        );
    }
}

#[test]
fn hostile_names_and_special_or_huge_files_are_left_out_and_named() {
    let project = Project::new("echo 1 >tracked");
    let workspace = project.workspace("");
    sh(
        &workspace,
        r#"git init -q nested; echo 1 >nested/file; mkdir .GIT 'git~1' '.git ' "$(printf '.g\342\200\214it')"; touch .GIT/config
           ln -s /etc/passwd .gitmodules; mkfifo pipe nested/.gitignore; truncate -s 1T huge tracked
           deep=$(printf 'd/%.0s' $(seq 300)); mkdir -p $deep; touch $deep/a
           mkdir closed; echo 1 >closed/file; chmod 0 closed/file closed; rm -rf .git; ln -s / .git; chmod 0 ."#,
    );
    let snapshot = workspace.snapshot().unwrap();
    assert_eq!(
        project.changes(snapshot.tree),
        "A closed/file A nested/file"
    );
    let expected = [
        (".GIT", LeftOut::Name),
        (".git ", LeftOut::Name),
        (".gitmodules", LeftOut::Name),
        (".g\u{200c}it", LeftOut::Name),
        (&"d/".repeat(101), LeftOut::Depth),
        ("git~1", LeftOut::Name),
        ("huge", LeftOut::Size),
        ("nested/.git", LeftOut::Repository),
        ("nested/.gitignore", LeftOut::Special),
        ("pipe", LeftOut::Special),
        ("tracked", LeftOut::Size),
    ];
    assert_eq!(
        snapshot.left_out,
        expected.map(|(path, reason)| (PathBuf::from(path), reason))
    );
}

#[test]
fn a_huge_tracked_file_is_left_out_only_if_it_changed() {
    let project = Project::new("truncate -s 101M huge");
    let workspace = project.workspace("");
    sh(&workspace, "touch huge");
    assert_eq!(workspace.snapshot().unwrap().left_out, []);
    sh(&workspace, "echo 1 | dd of=huge conv=notrunc");
    let snapshot = workspace.snapshot().unwrap();
    assert_eq!(snapshot.left_out, [("huge".into(), LeftOut::Size)]);
    assert_eq!(project.changes(snapshot.tree), "");
}

#[test]
fn line_endings_follow_the_trees_attributes_and_not_the_users_files() {
    let project = Project::new(
        r"printf 'a\r\n' >legacy; git add legacy; mkdir sub; printf '* text=auto\n*.raw -text\n' >.gitattributes
          echo '*.bat eol=crlf' >sub/.gitattributes; echo a >sub/same.bat; echo a >sub/edited.bat",
    );
    project.host("echo '* -text' | tee .gitattributes sub/.gitattributes");
    let workspace = project.workspace("");
    let edits = r"touch sub/same.bat; printf 'b\r\n' | tee -a sub/edited.bat legacy new new.raw >/dev/null; printf '\0\r\n' >binary";
    assert_eq!(
        sh(&workspace, &format!("tr '\\r' R <sub/same.bat; {edits}")),
        "aR\n"
    );
    let tree = workspace.snapshot().unwrap().tree;
    let show = format!(
        "for f in sub/same.bat sub/edited.bat legacy new new.raw binary; do {WITH_OURS} git cat-file blob {tree}:$f; done"
    );
    assert_eq!(project.host(&show), "a\na\nb\na\r\nb\r\nb\nb\r\n\0\r\n");
}

#[test]
fn a_snapshot_adds_nothing_to_the_users_store_and_outlasts_their_gc() {
    let project = Project::new("echo 1 >a");
    let workspace = project.workspace("");
    // Their store has this blob too, until it is pruned.
    let count = "echo 2 | git hash-object -w --stdin; find .git/objects -type f | sort";
    let before = project.host(count);
    sh(&workspace, "mkdir new; echo 2 >new/b; echo 3 >a");
    let tree = workspace.snapshot().unwrap().tree;
    assert_eq!(project.host(count), before);
    project.host("git gc -q --prune=now");
    assert_eq!(
        sh(&project.prepare("").copy(tree).unwrap(), "cat a new/b"),
        "3\n2\n"
    );
}

#[test]
fn a_file_is_read_again_whenever_it_was_written_even_with_its_old_size_and_time() {
    let project = Project::new("echo 1 >a");
    let workspace = project.workspace("");
    for digit in ["2", "3", "1"] {
        sh(
            &workspace,
            &format!("echo {digit} >a; touch -d 2020-01-01 a; sleep 0.05"),
        );
        let tree = workspace.snapshot().unwrap().tree;
        assert_eq!(
            project.repo().read(tree, "a").unwrap().unwrap()[0],
            digit.as_bytes()[0]
        );
    }
}

#[test]
fn of_a_workspace_with_too_much_the_bulk_is_named_and_the_rest_is_taken() {
    let project = Project::new("mkdir src; echo 1 >src/a");
    let workspace = project.workspace("");
    sh(
        &workspace,
        "echo 2 | tee src/a src/b; mkdir -p src/data/in; truncate -s 20M dump
         for n in $(seq 11); do truncate -s 99M src/data/in/$n; done",
    );
    let snapshot = workspace.snapshot().unwrap();
    assert_eq!(project.changes(snapshot.tree), "M src/a A src/b");
    let bulk = [("src/data", 11, 11 * 99), ("dump", 1, 20)].map(|(path, files, mib)| {
        let bytes = mib << 20;
        (
            PathBuf::from(path),
            LeftOut::TooMuch(Amount { files, bytes }),
        )
    });
    assert_eq!(snapshot.left_out, bulk);
}
