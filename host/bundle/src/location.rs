//! Where a bundle is: a file, a URL or a registry.

use std::path::PathBuf;

use ringfence_http::is_loopback;
use url::Url;

use crate::error::Result;
use crate::{BundleError, Digest};

/// What a bundle's source stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    /// A path.
    File(PathBuf),
    /// The URL of the file itself.
    Web(Url),
    /// An artifact in an OCI registry.
    Registry(Reference),
}

/// `HOST[:PORT]/REPOSITORY[:TAG][@DIGEST]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// The name that Docker stores its login under.
    pub(crate) login: String,
    pub(crate) repository: String,
    /// The repository's URL, with a slash at its end.
    pub(crate) base: Url,
    pub(crate) tag: String,
    /// Of the registry's manifest.
    pub(crate) digest: Option<Digest>,
}

impl Location {
    /// Goes by the text alone. As for Docker, a registry's host has a dot or a port, or is `localhost`.
    pub fn parse(text: &str) -> Result<Self> {
        let is_host = |host: &str| host.contains(['.', ':']) || host == "localhost";
        let has_host = text.split_once('/').is_some_and(|(host, _)| is_host(host));
        if let Some(reference) = text.strip_prefix("oci://") {
            Reference::parse(reference).map(Self::Registry)
        } else if text.contains("://") {
            web(text).map(Self::Web)
        } else if has_host && !text.starts_with('.') && !text.ends_with(".rfb") {
            Reference::parse(text).map(Self::Registry)
        } else {
            Ok(Self::File(text.into()))
        }
    }

    /// A URL of the server that has it.
    pub fn server(&self) -> Option<&Url> {
        match self {
            Self::File(_) => None,
            Self::Web(url) => Some(url),
            Self::Registry(reference) => Some(&reference.base),
        }
    }
}

fn web(text: &str) -> Result<Url> {
    let wrong = |reason: &str| Err(BundleError::Location(reason.into()));
    match Url::parse(text) {
        Err(error) => wrong(&format!("it is no URL: {error}")),
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            wrong("the URL holds a login, which would be committed with it")
        }
        Ok(url) if !may_follow(&url, &url) => {
            wrong("only a URL on this machine may do without HTTPS")
        }
        Ok(url) => Ok(url),
    }
}

/// Whether one server may send us to another: never in the clear, but within this machine.
pub(crate) fn may_follow(from: &Url, to: &Url) -> bool {
    let is_plain_and_local = |url: &Url| url.scheme() == "http" && is_loopback(url);
    to.scheme() == "https" || (is_plain_and_local(from) && is_plain_and_local(to))
}

impl Reference {
    fn parse(text: &str) -> Result<Self> {
        Self::split(text).ok_or_else(|| {
            BundleError::Location(format!(
                "`{text}` is not HOST/REPOSITORY:TAG, with the repository in lower case"
            ))
        })
    }

    fn split(text: &str) -> Option<Self> {
        let (name, digest) = match text.split_once('@') {
            Some((name, digest)) => (name, Some(digest.to_owned().try_into().ok()?)),
            None => (text, None),
        };
        let (host, path) = name.split_once('/')?;
        let (repository, tag) = path.split_once(':').unwrap_or((path, "latest"));
        let holds = |text: &str, marks: &str| {
            (text.chars()).all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
        };
        let is_word = |word: &str| {
            holds(word, "._-") && word.starts_with(|it: char| it.is_alphanumeric() || it == '_')
        };
        let is_lower = repository == repository.to_ascii_lowercase();
        if !(holds(host, ".-:[]") && is_lower && repository.split('/').chain([tag]).all(is_word)) {
            return None;
        }
        let (server, login) = match host {
            "docker.io" | "index.docker.io" => {
                ("registry-1.docker.io", "https://index.docker.io/v1/")
            }
            _ => (host, host),
        };
        let at = |scheme| Url::parse(&format!("{scheme}://{server}/v2/{repository}/")).ok();
        Some(Self {
            login: login.into(),
            repository: repository.into(),
            base: (at("http").filter(is_loopback).or_else(|| at("https")))
                .filter(|_| !host.is_empty())?,
            tag: tag.into(),
            digest,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(text: &str) -> Result<Option<String>> {
        Ok(Location::parse(text)?.server().map(Url::to_string))
    }

    #[test]
    fn a_source_is_told_by_its_text() {
        let servers = [
            (
                "127.0.0.1:5000/org/name:1.0",
                "http://127.0.0.1:5000/v2/org/name/",
            ),
            ("[::1]:5000/name", "http://[::1]:5000/v2/name/"),
            ("oci://registry/a/b:v1", "https://registry/v2/a/b/"),
            ("localhost.example/a:1", "https://localhost.example/v2/a/"),
            ("docker.io/a/b", "https://registry-1.docker.io/v2/a/b/"),
            ("https://files.example/a.rfb", "https://files.example/a.rfb"),
        ];
        for (text, expected) in servers {
            assert_eq!(server(text).unwrap().unwrap(), expected);
        }
        for file in ["a.rfb", "dist/a", "../a/b", "/a/b", "v1.0/a.rfb"] {
            assert_eq!(server(file).unwrap(), None, "{file}");
        }
        let wrong = [
            "http://files.example/a.rfb",
            "file:///a.rfb",
            "https://me:secret@files.example/a.rfb",
            "localhost:1/../admin",
            "localhost:1/a?b",
            "localhost:1/a:../b",
            "a.example/Upper",
            "a.example/a@sha256:12",
            "oci:///a",
        ];
        for text in wrong {
            assert!(server(text).is_err(), "{text}");
        }
    }

    #[test]
    fn only_this_machine_may_lead_to_plain_http() {
        let follows =
            |from: &str, to: &str| may_follow(&from.parse().unwrap(), &to.parse().unwrap());
        assert!(follows("http://localhost", "http://127.0.0.1:1"));
        assert!(follows("https://a.example", "https://b.example"));
        assert!(!follows("https://a.example", "http://localhost"));
        assert!(!follows("http://localhost", "http://a.example"));
    }
}
