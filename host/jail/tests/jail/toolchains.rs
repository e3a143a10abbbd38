use std::fs;

use crate::support::{Machine, command, sh};

/// A program that works only if it can read a file of its installation.
fn program(machine: &Machine, path: &str, needs: &str) {
    machine.write(needs, &format!("{needs}\n"));
    machine.write(path, &format!("#!/bin/sh\ncat '{}'\n", machine.text(needs)));
}

#[test]
fn programs_on_the_path_find_their_installations() {
    let mut machine = Machine::new();
    program(
        &machine,
        "home/.pyenv/shims/pyenv-python",
        "home/.pyenv/versions/3/lib/os.py",
    );
    program(
        &machine,
        "home/.nvm/versions/20/bin/node",
        "home/.nvm/versions/20/lib/npm.js",
    );
    machine.link("home/.nvm/current", "versions/20");
    program(
        &machine,
        "home/.cargo/bin/cargo",
        "home/.rustup/toolchains/stable",
    );
    program(&machine, "home/python/bin/python3", "home/python/lib/os.py");
    machine.link(
        "home/venv/bin/python",
        machine.path("home/python/bin/python3"),
    );
    machine.write(
        "home/venv/pyvenv.cfg",
        &format!("home = {}\n", machine.text("home/python/bin")),
    );
    program(&machine, "home/venv/bin/pytest", "home/venv/lib/pytest.py");
    program(
        &machine,
        "home/global/node_modules/agent/cli",
        "home/global/node_modules/needed/index.js",
    );
    machine.link(
        "home/.local/bin/agent",
        "../../global/node_modules/agent/cli",
    );
    machine.set_path(
        "PATH",
        "home/.pyenv/shims:home/.nvm/current/bin:home/.cargo/bin:home/venv/bin:home/.local/bin",
    );
    let printed = sh(
        &machine.cell(),
        "pyenv-python; node; cargo; python; pytest; agent; echo $RUSTUP_HOME",
    );
    let expected = [
        "home/.pyenv/versions/3/lib/os.py",
        "home/.nvm/versions/20/lib/npm.js",
        "home/.rustup/toolchains/stable",
        "home/python/lib/os.py",
        "home/venv/lib/pytest.py",
        "home/global/node_modules/needed/index.js",
        &machine.text("home/.rustup"),
    ];
    assert_eq!(printed.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn an_entry_of_the_path_gives_away_nothing_around_it() {
    let mut machine = Machine::new();
    let files = [
        "home/bin/python",
        "home/.local/bin/python",
        "home/.cargo/bin/cargo",
        "home/other/bin/tool",
        "home/node/bin/node",
        "home/lib/note",
        "home/.local/lib/x",
        "home/.local/share/keyring",
        "home/.cargo/credentials.toml",
        "home/other/lib/source",
        "home/node/etc/npmrc",
        "home/project/.venv/bin/python",
        "home/project/file",
        "home/.ssh/key",
    ];
    files.iter().for_each(|file| machine.write(file, "text"));
    machine.write("home/node/lib/npm.js", "text");
    machine.link("home/bin/linked", machine.path("home/project/file"));
    machine.link("home/bin/keys", machine.path("home/.ssh"));
    machine.set_path("PATH", "home::home/bin:home/.local/bin:home/.cargo/bin:home/other/bin:home/node/bin:home/project:home/project/.venv/bin");
    machine.set_path("JAVA_HOME", "home");
    assert_eq!(machine.readable(&files), files[..5]);
}

#[test]
fn the_users_package_caches_can_be_used_and_not_changed() {
    let machine = Machine::new();
    let packages = [".cargo/registry/a", ".m2/repository/a", "go/pkg/mod/a"];
    packages
        .iter()
        .for_each(|package| machine.write(&format!("home/{package}"), "old\n"));
    machine.write("home/.m2/settings.xml", "private");
    let script = format!(
        "cd; for f in {}; do echo new >>$f; cat $f; done; ls .m2",
        packages.join(" ")
    );
    assert_eq!(
        sh(&machine.cell(), &script),
        "old\nnew\n".repeat(3) + "repository\n"
    );
    for package in packages {
        assert_eq!(
            fs::read(machine.path("home").join(package)).unwrap(),
            b"old\n"
        );
    }
}

#[test]
fn the_fingerprint_follows_the_toolchain_and_not_other_variables() {
    let mut machine = Machine::new();
    machine.write("sdk/bin/node", "one");
    machine.set_path("PATH", "sdk/bin");
    let fingerprint = |machine: &Machine| machine.jail().unwrap().fingerprint(&command("make"));
    let first = fingerprint(&machine);
    machine
        .env
        .insert("HTTPS_PROXY", "http://proxy.example".into());
    assert_eq!(fingerprint(&machine), first);
    machine.write("sdk/bin/node", "another");
    assert_ne!(fingerprint(&machine), first);
}

#[test]
fn a_new_terminals_path_keeps_cached_results_and_another_runtime_does_not() {
    let mut machine = Machine::new();
    for version in ["20", "22"] {
        program(
            &machine,
            &format!("home/.fnm/{version}/bin/node"),
            &format!("home/.fnm/{version}/lib/npm.js"),
        );
    }
    machine.write("home/editor/code", "");
    let mut in_terminal = |name: &str, version, more: &str| {
        machine.link(name, machine.path(&format!("home/.fnm/{version}")));
        machine.set_path("PATH", &format!("{name}/bin{more}"));
        (
            machine.jail().unwrap().fingerprint(&command("npm ci")),
            sh(&machine.cell(), "command -v node"),
        )
    };
    let first = in_terminal("shells/1", "20", "");
    assert_eq!(in_terminal("shells/2", "20", ":home/editor"), first);
    assert_ne!(in_terminal("shells/3", "22", "").0, first.0);
}

#[test]
fn a_conda_environment_is_whole_and_mise_gets_the_users_versions_alone() {
    let mut machine = Machine::new();
    program(
        &machine,
        "home/envs/db/bin/initdb",
        "home/envs/db/share/postgres.bki",
    );
    machine.write("home/envs/db/conda-meta/history", "");
    program(
        &machine,
        "home/.local/share/mise/installs/jq/1/jq",
        "home/.local/share/mise/installs/jq/lib",
    );
    machine.write(
        "home/.config/mise/config.toml",
        "[tools]\nnode = '22'\n[env]\nTOKEN = 'private'\n",
    );
    machine.set_path(
        "PATH",
        "home/envs/db/bin:home/.local/share/mise/installs/jq/1",
    );

    let seen = sh(&machine.cell(), "initdb && jq && cat ../mise.toml");
    assert!(
        seen.contains("postgres.bki")
            && seen.contains("node = \"22\"")
            && !seen.contains("private"),
        "{seen}"
    );
}
