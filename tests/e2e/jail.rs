//! What users are told when a jail cannot be made as configured.

use crate::support::TestRepo;

/// A change to judge, under this configuration.
fn project(config: &str) -> TestRepo {
    let repo = TestRepo::new();
    repo.write("ringfence.toml", config).commit();
    repo.write("change.txt", "new\n");
    repo
}

#[test]
fn a_path_in_the_home_is_readable_only_once_trusted() {
    let repo = TestRepo::new();
    let sdk = repo.home().join("my sdk");
    repo.write(sdk.join("tool"), "text\n");
    let config = format!(
        "[jail]\nread = ['~/my sdk']\n[commands.lint]\nrun = 'cat {:?}'\n",
        sdk.join("tool")
    );
    repo.write("ringfence.toml", config).commit();
    repo.write("change.txt", "new\n");

    repo.ringfence(["gate"])
        .exits(2)
        .says("`ringfence trust path '[TMP]/home/my sdk'`");
    repo.ringfence(["trust", "path", sdk.to_str().unwrap()])
        .exits(0);
    repo.ringfence(["gate"]).exits(0);
}

#[test]
fn setup_gets_a_variable_only_once_trusted_and_never_shows_it() {
    let repo = project(
        "[commands.setup]\nrun = 'echo refused $INDEX_TOKEN; exit 9'\npass-env = ['INDEX_TOKEN']\n[commands.lint]\nrun = 'true'\n",
    );
    let gate = || repo.run(repo.binary().arg("gate").env("INDEX_TOKEN", "abcd-1234"));
    gate().exits(2).says("`ringfence trust command setup`");
    repo.ringfence(["trust", "command", "setup"]).exits(0);
    gate()
        .exits(3)
        .says("exited with code 9")
        .says("refused [secret]");
}

#[test]
fn a_path_that_is_not_there_is_a_configuration_error() {
    let repo = project("[jail]\nread = ['/no/such/sdk']\n[commands.lint]\nrun = 'true'\n");
    repo.ringfence(["gate"])
        .exits(2)
        .says("`[jail] read` names /no/such/sdk: No such file");
}
