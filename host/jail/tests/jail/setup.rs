use std::net::TcpListener;

use crate::support::{Machine, NEVER, command, probe, sh, text};

const SHOW: &str = "cd; env; cat .npmrc .config/pip/pip.conf .cargo/*.toml .m2/settings.xml .netrc /ringfence/.cargo/config.toml";

fn behind_a_mirror() -> Machine {
    let mut machine = Machine::new();
    machine
        .env
        .insert("https_proxy", "http://me:proxy-pw-1@proxy.example".into());
    machine.write(
        "home/.npmrc",
        "registry=https://npm.example\r\n//npm.example/:_authToken=npm-token-1\r\n",
    );
    machine.write(
        "home/.config/pip/pip.conf",
        "[global]\nindex-url = https://pip.example\n",
    );
    machine.write(
        "home/.cargo/credentials.toml",
        "[registry]\ntoken = 'cargo-token-1'\n",
    );
    machine.write(
        "home/.cargo/config.toml",
        "build.target-dir = '/elsewhere'\nregistries.own = { index = 'sparse+https://me:cargo-pw-1@cargo.example/', token = 'cargo-token-2' }",
    );
    machine.write(
        "home/.m2/settings.xml",
        "<settings><servers><password>maven-token-1</password></servers><proxy><password>maven-pw-1</password></proxy><url>https://maven.example</url></settings>",
    );
    machine.write(
        "home/.netrc",
        "machine pip.example login me password netrc-token-1\n",
    );
    machine
}

#[test]
fn setup_reaches_a_mirror_and_its_certificate_and_later_commands_do_not() {
    let mut machine = Machine::new();
    machine.write("home/company.pem", "certificate\n");
    machine.set_path("SSL_CERT_FILE", "home/company.pem");
    let mirror = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = probe(&format!("tcp {}", mirror.local_addr().unwrap()));
    let script = format!("{connect}; cat '{}'", machine.text("home/company.pem"));
    let cell = machine.cell();
    assert_eq!(
        text(&cell.run_setup(&command(&script), &NEVER).unwrap().0),
        "ok\ncertificate\n"
    );
    let later = sh(&cell, &script);
    assert!(
        later.contains("refused") && !later.contains("certificate"),
        "{later}"
    );
}

#[test]
fn an_untrusted_setup_gets_the_mirrors_and_no_token_or_login() {
    let machine = behind_a_mirror();
    let cell = machine.cell();
    cell.run_setup(&command(&format!("({SHOW}) >seen")), &NEVER)
        .unwrap();
    let seen = sh(&cell, "cat seen");
    for wanted in [
        "http://proxy.example",
        "npm.example",
        "pip.example",
        "cargo.example",
        "maven.example",
    ] {
        assert!(seen.contains(wanted), "{wanted} in {seen}");
    }
    assert!(
        !seen.contains("-token-") && !seen.contains("-pw-") && !seen.contains("/elsewhere"),
        "{seen}"
    );
}

#[test]
fn a_setup_that_fails_without_its_logins_says_how_to_get_them() {
    let machine = behind_a_mirror();
    let (outcome, _) = machine.cell().run_setup(&command("false"), &NEVER).unwrap();
    assert!(text(&outcome).contains("`ringfence trust command setup`"));
}

#[test]
fn a_trusted_setup_gets_the_tokens_and_leaves_none_in_its_output_or_home() {
    let mut machine = behind_a_mirror();
    let trusted = machine.trusted(&format!("run = '({SHOW}) | tee seen'"));
    let cell = machine.cell();
    let (outcome, _) = cell.run_setup(&trusted, &NEVER).unwrap();
    assert_eq!(sh(&cell, "cat seen").matches("-token-").count(), 5);
    assert_eq!(sh(&cell, "cat seen").matches("-pw-").count(), 3);
    for printed in [text(&outcome), sh(&cell, SHOW)] {
        assert!(printed.contains("cargo.example"));
        assert!(
            !printed.contains("-token-") && !printed.contains("-pw-"),
            "{printed}"
        );
    }
}
