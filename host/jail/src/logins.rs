//! Takes the logins out of the URLs in a setting.

use ringfence_mask::is_secret_name;

/// The text with no `user:password@` and no secret parameter in any URL. A proxy may lack its scheme.
pub(crate) fn without_logins(text: &str) -> String {
    let words = text.split_inclusive(|it: char| it.is_whitespace() || "\"<>".contains(it));
    words.map(word_without_logins).collect()
}

/// One word may be a list of URLs, as `GOPROXY` is.
fn word_without_logins(word: &str) -> String {
    let mut pieces = word.split("://");
    let (first, urls) = (pieces.next().unwrap_or_default(), Vec::from_iter(pieces));
    if urls.is_empty() {
        return without_bare_login(first);
    }
    let urls = urls.into_iter().map(url_without_login);
    Vec::from_iter([first.to_owned()].into_iter().chain(urls)).join("://")
}

/// For `proxy=user:password@host`. npm's `@scope:registry=…` has no login.
fn without_bare_login(word: &str) -> String {
    match word
        .rsplit_once('@')
        .and_then(|(login, host)| Some((login.split_once(':')?.0, host)))
    {
        Some((before, host)) => {
            let user = before.rfind(['=', '\'']).map_or(0, |at| at + 1);
            [&before[..user], host].concat()
        }
        None => word.into(),
    }
}

/// For what follows `://`.
fn url_without_login(url: &str) -> String {
    let url = match url.rsplit_once('@') {
        // The account of every git server, which is no secret.
        Some(("git", _)) | None => url,
        Some((before, host)) => {
            let (authority, path) = before.split_once('/').unwrap_or((before, ""));
            match (before.contains('/'), has_password(authority)) {
                (false, _) | (_, true) => host,
                // The last `@` is in the path, as that of an npm scope is.
                _ => match authority.rsplit_once('@') {
                    Some((_, real)) => &url[before.len() - path.len() - 1 - real.len()..],
                    None => url,
                },
            }
        }
    };
    without_secret_parameters(url)
}

/// Whether what stands before the first `/` is a login whose password holds that `/`, and no host.
fn has_password(authority: &str) -> bool {
    let is_port = |text: &str| text.parse::<u16>().is_ok();
    let after_colon = authority.rsplit_once(':').map(|(_, after)| after);
    !authority.contains(['@', '[']) && after_colon.is_some_and(|it| !is_port(it))
}

fn without_secret_parameters(url: &str) -> String {
    let Some((address, query)) = url.split_once('?') else {
        return url.into();
    };
    let end = query.find(|it: char| it.is_whitespace() || "\"'<,|".contains(it));
    let (query, rest) = query.split_at(end.unwrap_or(query.len()));
    let is_secret = |name: &str| is_secret_name(name) || matches!(name, "sig" | "signature");
    let kept = query.split('&');
    let kept = kept.filter(|it| !it.split_once('=').is_some_and(|(name, _)| is_secret(name)));
    match Vec::from_iter(kept).join("&") {
        query if query.is_empty() => [address, rest].concat(),
        query => format!("{address}?{query}{rest}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_login_goes() {
        for (setting, expected) in [
            ("http://me:pw@a.test:3128", "http://a.test:3128"),
            ("https://token@a.test/x", "https://a.test/x"),
            ("https://me@b.test:p@w'x@a.test/", "https://a.test/"),
            ("https://me:p/w@a.test/x", "https://a.test/x"),
            ("https://me:pw@a.test/@scope/", "https://a.test/@scope/"),
            (
                "https://u:p@a.test,https://u:p@b.test|direct",
                "https://a.test,https://b.test|direct",
            ),
            ("me:pw@a.test:3128", "a.test:3128"),
            ("proxy=me:pw@a.test\r\n", "proxy=a.test\r\n"),
            ("proxy = 'me:pw@a.test'", "proxy = 'a.test'"),
            ("<url>https://u:p@a.test</url>", "<url>https://a.test</url>"),
            (
                "u = \"https://a.test/?token=t&v=2\"",
                "u = \"https://a.test/?v=2\"",
            ),
            ("https://a.test/?access_token=t\n", "https://a.test/\n"),
        ] {
            assert_eq!(without_logins(setting), expected);
        }
    }

    #[test]
    fn a_setting_without_a_login_stays() {
        for setting in [
            "@scope:registry=https://a.test:8443/@scope/\n",
            "ssh://git@a.test/index",
            "localhost,.a.test,[::1]",
            "sum.a.test+033de0ae+Ac4z https://a.test/sum?v=1",
        ] {
            assert_eq!(without_logins(setting), setting);
        }
    }
}
