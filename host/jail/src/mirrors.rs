//! The user's proxy, certificate and package mirror settings, which setup needs to download anything.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use ringfence_mask::is_secret_name;
use ringfence_trace::OkOrTrace;

use crate::logins::without_logins;
use crate::{Secrets, User};

/// In upper case, though they are matched in any.
const VARIABLES: [&str; 43] = [
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "PIP_CERT",
    "PIP_DEFAULT_TIMEOUT",
    "PIP_EXTRA_INDEX_URL",
    "PIP_FIND_LINKS",
    "PIP_INDEX_URL",
    "PIP_NO_INDEX",
    "PIP_PROXY",
    "PIP_RETRIES",
    "PIP_TIMEOUT",
    "PIP_TRUSTED_HOST",
    "UV_DEFAULT_INDEX",
    "UV_EXTRA_INDEX_URL",
    "UV_FIND_LINKS",
    "UV_INDEX",
    "UV_INDEX_URL",
    "UV_INSECURE_HOST",
    "UV_NATIVE_TLS",
    "COREPACK_NPM_REGISTRY",
    "NPM_CONFIG_CAFILE",
    "NPM_CONFIG_HTTPS_PROXY",
    "NPM_CONFIG_NOPROXY",
    "NPM_CONFIG_PROXY",
    "NPM_CONFIG_REGISTRY",
    "YARN_NPM_REGISTRY_SERVER",
    "YARN_REGISTRY",
    "CARGO_HTTP_CAINFO",
    "CARGO_HTTP_PROXY",
    "GOINSECURE",
    "GONOPROXY",
    "GONOSUMDB",
    "GOPRIVATE",
    "GOPROXY",
    "GOSUMDB",
];

/// What a networked jail gets of the user's settings.
pub(crate) struct Mirrors {
    pub(crate) env: BTreeMap<OsString, OsString>,
    /// By their path from the jail's home.
    pub(crate) files: Vec<(&'static str, String)>,
    /// A URL had a login, which was taken out.
    pub(crate) lacks_logins: bool,
}

impl Mirrors {
    /// Logins, tokens and passwords go only to a trusted command, since setup can send them anywhere.
    pub(crate) fn find(user: &User, trusted: bool) -> Self {
        let is_wanted = |name: &OsString| {
            VARIABLES
                .iter()
                .any(|wanted| name.eq_ignore_ascii_case(wanted))
        };
        let env = user.vars().filter(|(name, _)| is_wanted(name));
        let xdg = |file| Some(user.place("XDG_CONFIG_HOME", ".config")?.join(file));
        let named = |variable| user.var(variable).map(PathBuf::from);
        let npm = named("npm_config_userconfig")
            .or_else(|| user.place("NPM_CONFIG_USERCONFIG", ".npmrc"));
        let cargo_tokens = user
            .place("CARGO_HOME", ".cargo")
            .map(|home| home.join("credentials.toml"));
        type Clean = fn(&str) -> String;
        let sources: [(_, _, Clean); 9] = [
            (
                ".pip/pip.conf",
                read([
                    user.in_home(".pip/pip.conf"),
                    Some("/etc/pip.conf".into()),
                    Some("/etc/xdg/pip/pip.conf".into()),
                ]),
                without_secret_lines,
            ),
            (
                ".config/pip/pip.conf",
                read([named("PIP_CONFIG_FILE"), xdg("pip/pip.conf")]),
                without_secret_lines,
            ),
            (
                ".config/uv/uv.toml",
                read([xdg("uv/uv.toml"), Some("/etc/uv/uv.toml".into())]),
                without_secret_lines,
            ),
            (
                ".npmrc",
                read([
                    npm,
                    Some("/etc/npmrc".into()),
                    Some("/usr/local/etc/npmrc".into()),
                ]),
                without_secret_lines,
            ),
            (
                ".config/go/env",
                read([xdg("go/env")]).map(|text| go_mirrors(&text)),
                without_secret_lines,
            ),
            (
                ".m2/settings.xml",
                read([user.in_home(".m2/settings.xml")])
                    .map(|text| without_element(&text, "localRepository")),
                without_maven_logins,
            ),
            (
                ".cargo/config.toml",
                cargo_tables(user, &["source", "registries", "http", "net"]),
                without_secret_lines,
            ),
            (".cargo/credentials.toml", read([cargo_tokens]), |_| {
                String::new()
            }),
            (".netrc", read([user.place("NETRC", ".netrc")]), |_| {
                String::new()
            }),
        ];
        let mut lacks_logins = false;
        let mut allowed = |text: &str| {
            let kept = if trusted {
                text.into()
            } else {
                without_logins(text)
            };
            lacks_logins |= kept != text;
            kept
        };
        let env = env.map(|(name, value)| (name.clone(), allowed(&value.to_string_lossy()).into()));
        let env = env.collect();
        let files = sources.into_iter().filter_map(|(place, text, clean)| {
            let text = allowed(&if trusted { text? } else { clean(&text?) });
            (!text.is_empty()).then_some((place, text))
        });
        let files = files.collect();
        Self {
            env,
            files,
            lacks_logins,
        }
    }

    /// The certificates and folders of packages that the settings name.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        let variables = self.env.values().filter_map(|value| value.to_str());
        let lines = self.files.iter().flat_map(|(_, text)| text.lines());
        let settings = lines
            .filter_map(|line| line.split_once('='))
            .filter_map(|(key, value)| {
                let keys = [
                    "cafile",
                    "cainfo",
                    "cert",
                    "directory",
                    "find-links",
                    "index-url",
                    "local-registry",
                ];
                keys.contains(&key.trim()).then_some(value)
            });
        let words = variables
            .chain(settings)
            .flat_map(|value| value.split([' ', ',']).chain([value]));
        words
            .map(|word| PathBuf::from(word.trim().trim_matches('"').trim_start_matches("file://")))
            .filter(|path| path.is_absolute())
            .collect()
    }

    pub(crate) fn secrets(&self, passed: &BTreeMap<OsString, OsString>) -> Secrets {
        let mut secrets = Secrets::default();
        for (name, value) in self.env.iter().chain(passed) {
            secrets.note(&name.to_string_lossy(), &value.to_string_lossy());
        }
        for (_, text) in &self.files {
            secrets.note_file(text);
        }
        secrets
    }
}

/// Cargo files its downloads under their mirror's name, so even an offline jail must know it.
pub(crate) fn cargo_sources(user: &User) -> String {
    let tables = cargo_tables(user, &["source", "registries"]).unwrap_or_default();
    without_logins(&without_secret_lines(&tables))
}

/// The first of these files that can be read.
fn read<const N: usize>(paths: [Option<PathBuf>; N]) -> Option<String> {
    paths
        .into_iter()
        .flatten()
        .find_map(|path| fs::read_to_string(path).ok_or_trace())
}

fn cargo_tables(user: &User, wanted: &[&str]) -> Option<String> {
    let home = user.place("CARGO_HOME", ".cargo")?;
    let text = read(["config.toml", "config"].map(|name| Some(home.join(name))))?;
    let mut settings: toml::Table = text.parse().ok()?;
    settings.retain(|table, _| wanted.contains(&table));
    Some(settings.to_string())
}

fn keep_lines(text: &str, keep: impl Fn(&str) -> bool) -> String {
    let lines = text.split_inclusive('\n');
    lines
        .filter(|line| keep(line.split('=').next().unwrap_or(line)))
        .collect()
}

/// Comments go too: people keep their other token in one.
fn without_secret_lines(text: &str) -> String {
    keep_lines(text, |key| {
        !is_secret_name(key) && !key.trim_start().starts_with(['#', ';'])
    })
}

fn go_mirrors(text: &str) -> String {
    keep_lines(text, |key| VARIABLES.contains(&key))
}

/// A proxy has its login in elements of its own, and people keep other passwords in properties and comments.
fn without_maven_logins(xml: &str) -> String {
    let names = xml
        .split('<')
        .filter_map(|tag| Some(tag.split_once('>')?.0));
    let secret = names.filter(|name| is_secret_name(name));
    let xml = (["servers", "username"].into_iter().chain(secret))
        .fold(xml.to_owned(), |xml, name| without_element(&xml, name));
    without_between(&xml, "<!--", "-->")
}

fn without_element(xml: &str, name: &str) -> String {
    without_between(xml, &format!("<{name}>"), &format!("</{name}>"))
}

fn without_between(text: &str, open: &str, close: &str) -> String {
    let mut pieces = text.split(open);
    let before = pieces.next();
    let after = pieces.map(|piece| piece.split_once(close).map_or("", |(_, after)| after));
    before.into_iter().chain(after).collect()
}
