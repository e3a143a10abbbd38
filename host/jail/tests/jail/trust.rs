use ringfence_jail::JailError;

use crate::support::{Machine, NEVER, text};

#[test]
fn reading_in_or_above_the_home_needs_trust_however_it_is_spelled() {
    let mut machine = Machine::new();
    machine.write("home/sdk/tool", "text");
    machine.link("alias", machine.path("home/sdk"));
    let spellings =
        ["home/sdk", "alias", "home", "", "home/project"].map(|path| machine.path(path));
    for path in spellings
        .into_iter()
        .chain(["~/sdk".into(), "../sdk".into()])
    {
        machine.config.read = vec![path.clone()];
        assert!(
            matches!(machine.jail(), Err(JailError::UntrustedPath(..))),
            "{path:?}"
        );
    }
    machine.trust.add_path(machine.path("home/sdk"));
    machine.config.read = vec![machine.path("alias")];
    assert_eq!(machine.readable(&["alias/tool"]), ["alias/tool"]);
}

#[test]
fn a_trusted_home_still_hides_the_checkout() {
    let mut machine = Machine::with_config("read = ['~']");
    let files = [
        "home/note",
        "home/.netrc",
        "home/project/file",
        "home/project/.git/config",
    ];
    files.iter().for_each(|file| machine.write(file, "text"));
    machine.trust.add_path(machine.path("home"));
    assert_eq!(machine.readable(&files), ["home/note"]);
}

#[test]
fn some_paths_cannot_be_read_at_all() {
    let mut machine = Machine::new();
    machine.trust.add_path("/".into());
    for path in ["/", "/proc/self", "/tmp", ".git", "missing"] {
        machine.config.read = vec![path.into()];
        assert!(
            matches!(machine.jail(), Err(JailError::UnusablePath { .. })),
            "{path}"
        );
    }
}

#[test]
fn variables_and_leaving_the_jail_need_a_trusted_command() {
    let mut machine = Machine::new();
    machine
        .env
        .extend([("WANTED", "a".into()), ("OTHER", "b".into())]);
    let passing =
        "run = 'echo $WANTED$OTHER$OWN'\npass-env = ['WANTED', 'UNSET']\nenv = { OWN = 'c' }";
    for table in [passing, "run = ':'\nunconfined = true"] {
        let refused = machine
            .jail()
            .unwrap()
            .command("it", &toml::from_str(table).unwrap());
        assert!(matches!(refused, Err(JailError::UntrustedCommand { .. })));
    }
    let trusted = machine.trusted(passing);
    assert_eq!(text(&machine.cell().run(&trusted, &NEVER).unwrap()), "ac\n");
}
