//! Docker's stored logins.

use std::path::PathBuf;
use std::{env, fs};

use docker_credential::{CredentialRetrievalError, DockerCredential};
use ringfence_trace::OkOrTrace;
use serde_json::Value;

/// The login for a registry, or why there is none.
pub(super) fn find(registry: &str, is_asked_for: bool) -> Result<DockerCredential, String> {
    let none = || format!("Docker has no login for {registry}");
    let config = docker_config().filter(|_| is_asked_for || is_listed(registry));
    match docker_credential::get_credential_from_reader(&config.ok_or_else(none)?[..], registry) {
        Ok(login) => Ok(login),
        Err(CredentialRetrievalError::NoCredentialConfigured) => Err(none()),
        // What a helper prints may be a secret.
        Err(CredentialRetrievalError::HelperFailure { helper, .. }) => {
            Err(format!("{helper} gave no login for {registry}"))
        }
        Err(error) => Err(format!(
            "Docker's login for {registry} cannot be had: {error}"
        )),
    }
}

/// Whether the user named this registry to Docker. A credential store may answer for any.
pub(super) fn is_listed(registry: &str) -> bool {
    let config =
        docker_config().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok_or_trace());
    let config = config.unwrap_or_default();
    let tables = ["auths", "credHelpers"].map(|name| config[name].as_object());
    let mut keys = tables.into_iter().flatten().flat_map(|table| table.keys());
    keys.any(|key| host(key) == host(registry))
}

/// Older logins are stored under a URL.
fn host(key: &str) -> Option<&str> {
    key.rsplit("://").next()?.split('/').next()
}

fn docker_config() -> Option<Vec<u8>> {
    let named = env::var_os("DOCKER_CONFIG").filter(|it| !it.is_empty());
    let usual = || Some(env::home_dir()?.join(".docker"));
    fs::read(named.map(PathBuf::from).or_else(usual)?.join("config.json")).ok_or_trace()
}
