//! What is found wrong before anything starts. No test here makes a gateway, so nothing can be sent.

use ringfence_config::{Config, Trust};
use ringfence_gateway::{Model, PrepareError};
use ringfence_project::Host;

use crate::support::{PRICE, prepare, project, table};

const REMOTE: &str = "http://models.invalid";
const LOCAL: &str = "http://localhost";

fn fault(config: &str) -> String {
    prepare(&project(config).0)
        .map(drop)
        .unwrap_err()
        .to_string()
}

#[test]
fn a_key_goes_to_a_strange_origin_only_once_that_is_trusted() {
    let (project, _folder) = project(&table("main", "openai-chat", REMOTE, ""));
    assert!(
        matches!(prepare(&project), Err(PrepareError::UntrustedOrigin { origin, .. }) if origin == REMOTE)
    );
    Trust::update(&project.host.home, |trust| {
        trust.add_origin(&REMOTE.parse().unwrap())
    })
    .unwrap();
    assert!(prepare(&project).is_ok());
}

#[test]
fn any_variable_but_the_usual_one_at_home_is_read_only_once_it_is_trusted_here() {
    let model = "[models.main]\nprovider = 'anthropic'\nmodel = 'claude-opus-5'\n";
    let usual = format!("{model}key-env = 'ANTHROPIC_API_KEY'\n");
    let with_key = |project| Model::prepare_in(project, "main", &|_| Some("key".into()));
    let at_home = project(&usual);
    assert!(with_key(&at_home.0).is_ok());
    for (config, variable) in [
        (format!("{model}key-env = 'OTHER'"), "OTHER"),
        (format!("{usual}base-url = '{LOCAL}'"), "ANTHROPIC_API_KEY"),
    ] {
        let (project, _folder) = project(&config);
        let Host { home, repo, .. } = &project.host;
        Trust::update(home, |trust| trust.add_key("/other".as_ref(), variable)).unwrap();
        let unread = Model::prepare_in(&project, "main", &|name| panic!("{name} was read"));
        assert!(matches!(unread, Err(PrepareError::UntrustedKey { .. })));
        Trust::update(home, |trust| trust.add_key(repo.common_dir(), variable)).unwrap();
        assert!(Model::prepare_in(&project, "main", &|_| Some("key".into())).is_ok());
    }
}

#[test]
fn the_usual_variable_is_only_for_the_makers_own_origin() {
    let model = "[models.main]\nprovider = 'anthropic'\nmodel = 'claude-opus-5'\n";
    assert_eq!(
        fault(model),
        "model `main` takes its key from $ANTHROPIC_API_KEY, which is not set"
    );
    let (elsewhere, _folder) = project(&format!("{model}base-url = '{REMOTE}'"));
    assert!(Model::prepare_in(&elsewhere, "main", &|name| panic!("{name} was read")).is_ok());
}

#[test]
fn a_key_may_bring_its_line_ending_and_nothing_else() {
    let (project, _folder) = project(&table("main", "openai-chat", LOCAL, ""));
    let with = |key: &'static str| Model::prepare_in(&project, "main", &|_| Some(key.into()));
    assert!(with("abc\r\n").is_ok());
    assert!(matches!(with(" \n"), Err(PrepareError::NoKey { .. })));
    assert!(matches!(
        with("abc\nhost: other"),
        Err(PrepareError::UnfitKey { .. })
    ));
}

#[test]
fn only_a_model_on_loopback_is_free_without_a_price() {
    let unpriced = |url| {
        table("main", "openai-chat", url, "")
            .replace(PRICE, "")
            .replace("key-env", "#")
    };
    assert_eq!(
        fault(&unpriced(REMOTE)),
        "`main-model` has no known price, so no budget could hold"
    );
    assert!(prepare(&project(&unpriced(LOCAL)).0).is_ok());
    assert!(prepare(&project(&unpriced(REMOTE).replace("main-model", "gpt-5.5")).0).is_ok());
}

#[test]
fn a_fallback_must_be_another_model_and_is_checked_up_front() {
    let main = table("main", "openai-chat", LOCAL, "fallback = 'other'");
    for config in [main.clone(), main.replace("'other'", "'main'")] {
        let problem = Config::parse("ringfence.toml", config.as_bytes()).unwrap_err();
        assert!(problem.message.starts_with("there is no other model"));
    }
    let other = table("other", "gemini", LOCAL, "");
    assert!(
        fault(&(main.clone() + &other.replace("'KEY'", "'UNSET'")))
            .contains("`other` takes its key from $UNSET")
    );
    let model = prepare(&project(&(main + &other)).0).unwrap();
    assert_eq!(model.fallback().map(Model::name), Some("other"));
    assert!(model.without_fallback().fallback().is_none());
}

#[test]
fn what_a_provider_cannot_do_is_a_configuration_error() {
    for (provider, url, more, expected) in [
        ("openai-caht", LOCAL, "", "there is no built-in provider"),
        (
            "openai-chat",
            "file://localhost",
            "",
            "must start with http",
        ),
        (
            "openai-chat",
            LOCAL,
            "settings = { cap = 1 }",
            "unknown key `cap`",
        ),
        ("openai-chat", LOCAL, "reasoning = 2000", "not a number"),
        ("anthropic", LOCAL, "reasoning = 100", "at least 1024"),
    ] {
        let message = fault(&table("main", provider, url, more));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_stated_family_counts_only_where_the_name_shows_none() {
    let model =
        prepare(&project(&table("main", "openai-chat", LOCAL, "family = 'Claude'")).0).unwrap();
    assert_eq!(model.family().as_deref(), Some("anthropic"));
    assert_eq!(model.family_as("gpt-5.5").as_deref(), Some("openai"));
}
