//! Finds the password in a database's URL or connection string.

use std::ops::Range;

use memchr::memmem;

use crate::placeholder::{is_made_up, is_real_password, is_remote};
use crate::shape::{ALNUM, Class, URL_SAFE};

/// The parts of a scheme that say it is a database's, as in `postgresql+asyncpg` or `jdbc:db2`.
const DATABASES: &str = "amqp clickhouse cockroach db2 jdbc mariadb mongodb mssql mysql neo4j \
    oracle pgsql postg r2dbc redis redshift snowflake sqlserver trino valkey";

/// The keys that name the server, in lower case: of libpq, ODBC, ADO.NET and JDBC.
const HOST_KEYS: [&str; 6] = [
    "host",
    "hostname",
    "server",
    "servername",
    "data source",
    "address",
];

/// Bytes on either side of a marker that may belong to its URL or string.
const REACH: usize = 600;

const SCHEME: Class = ALNUM.and("+-._:");
const HOST: Class = URL_SAFE.and(".");
const USER: Class = URL_SAFE.and(".%@+");
/// Of a password in a login. Brackets and quotes are a template's or the surrounding code's.
const IN_LOGIN: Class = URL_SAFE.and(".%~!*+=$&^@#:;,");
/// Of a password after its key. The other signs end a value there.
const IN_VALUE: Class = URL_SAFE.and(".%~!*+=$^@#/");

/// `SCHEME://USER:PASSWORD@HOST`, from a marker in its scheme.
pub(crate) fn login(text: &[u8], marker: Range<usize>) -> Option<Range<usize>> {
    let near = &text[marker.start..text.len().min(marker.start + REACH)];
    let (scheme, rest) = near.split_at(SCHEME.count(near, 60));
    let rest = rest
        .strip_prefix(b"//")
        .filter(|_| scheme.ends_with(b":"))?;
    let rest = rest[USER.count(rest, 128)..].strip_prefix(b":")?;
    let (password, host) = password_and_host(rest)?;
    let end = near.len() - rest.len() + password.len() + 1 + host.len();
    let is_shared = is_remote(host) || is_hosted(scheme, &rest[password.len() + 1..]);
    (is_shared && is_generated(password, &near[..end])).then_some(marker.start..marker.start + end)
}

/// Whether what follows a login names a server of others, though not by a domain: an account, a data
/// source, Cloud SQL's socket or a global IPv6 address.
fn is_hosted(scheme: &[u8], address: &[u8]) -> bool {
    let holds = |text: &[u8], piece: &str| memmem::find(text, piece.as_bytes()).is_some();
    let (host, rest) = address.split_at(host_at(address).len());
    let has_port = rest.starts_with(b":");
    let query = &rest[..IN_VALUE.and("?&:").count(rest, REACH)];
    match host {
        b"" => address.starts_with(b"[2") || holds(query, "=/cloudsql/"),
        _ if host.contains(&b'.') || host == b"localhost" => false,
        _ => {
            scheme.starts_with(b"snowflake")
                || holds(scheme, "odbc") && !has_port && !rest.starts_with(b"/")
        }
    }
}

/// The password in an ODBC string that is itself a URL's parameter. The marker is its key.
pub(crate) fn encoded_parameter(text: &[u8], marker: Range<usize>) -> Option<Range<usize>> {
    fn value(text: &[u8]) -> &[u8] {
        let value = &text[..IN_VALUE.count(text, 255)];
        &value[..memmem::find(value, b"%3B").unwrap_or(value.len())]
    }
    let near = marker.start.saturating_sub(REACH)..text.len().min(marker.end + REACH);
    let key = memmem::find(&text[near.clone()].to_ascii_lowercase(), b"server%3d")?;
    let server = value(&text[near.start + key + "server%3d".len()..]);
    let host = host_at(server.strip_prefix(b"tcp%3A").unwrap_or(server));
    let password = value(&text[marker.end..]);
    is_real(password, host).then_some(marker.start..marker.end + password.len())
}

/// Oracle's `jdbc:oracle:thin:USER/PASSWORD@//HOST`, from `jdbc:oracle:`.
pub(crate) fn oracle_login(text: &[u8], marker: Range<usize>) -> Option<Range<usize>> {
    let near = &text[marker.end..text.len().min(marker.end + REACH)];
    let rest = near[SCHEME.count(near, 128)..].strip_prefix(b"/")?;
    let (password, _) = password_and_host(rest)?;
    let after = &rest[password.len() + 1..];
    let starts = [&b"//"[..], b"tcp://", b"tcps://"];
    let host = (starts.iter().find_map(|it| after.strip_prefix(*it))).unwrap_or(after);
    let end = marker.end + near.len() - after.len();
    is_real(password, host_at(host)).then_some(marker.start..end)
}

/// A password may hold `@` itself, so the host follows the last one.
fn password_and_host(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let at = memchr::memrchr(b'@', &text[..IN_LOGIN.count(text, REACH)]);
    // A comma after a host begins the next URL or address of a list.
    let first = memchr::memchr(b'@', text)?;
    let at = if text[first.min(at?)..at?].contains(&b',') {
        first
    } else {
        at?
    };
    Some((&text[..at], host_at(&text[at + 1..])))
}

/// The password after its key, in a URL's query or among `KEY=VALUE` parts. The marker ends the key.
pub(crate) fn parameter(text: &[u8], marker: Range<usize>) -> Option<Range<usize>> {
    let key = marker.start - ALNUM.count(text[..marker.start].iter().rev(), 8);
    let name = text[key..marker.end - 1].to_ascii_lowercase();
    if !matches!(&name[..], b"password" | b"pwd" | b"sslpassword") {
        return None;
    }
    let (password, length) = value_at(&text[marker.end..])?;
    let end = marker.end + length;
    let is_inside = |byte: &&u8| !b"\"'`<>\r\n\0".contains(byte);
    let before = text[..key].iter().rev().take(REACH).take_while(is_inside);
    let after = text[end..].iter().take(REACH).take_while(is_inside);
    let (before, after) = (
        &text[key - before.count()..key],
        &text[end..end + after.count()],
    );
    let others = [before, b";", after].concat().to_ascii_lowercase();
    let named = HOST_KEYS.iter().find_map(|key| value_of(key, &others));
    let host = match (
        url_in(&others[..before.len()]),
        before.trim_ascii_end().last(),
    ) {
        (Some(address), Some(b'?' | b'&' | b';' | b',' | b':')) => named.unwrap_or(address),
        (_, Some(b';')) => named?,
        (_, None) if after.starts_with(b";") => named?,
        // Only libpq separates by spaces. Code does too, but no argument of it is followed by one.
        _ if value_of("dbname", &others).is_some() && !others.contains(&b',') => named?,
        _ => return None,
    };
    is_real(password, host).then_some(key..end)
}

/// A value, and its length with any braces or quotes around it.
fn value_at(text: &[u8]) -> Option<(&[u8], usize)> {
    let close = match text.first()? {
        b'{' => b'}',
        quote @ (b'\'' | b'"') => *quote,
        _ => {
            let length = IN_VALUE.count(text, 128);
            let is_code = matches!(text.get(length), Some(b'(' | b'[' | b'{'));
            return (!is_code).then_some((&text[..length], length));
        }
    };
    let inner = &text[1..1 + IN_VALUE.and(";&,:?").count(&text[1..], 128)];
    // Braces also hold the variables of templates, and quotes end the strings that code joins.
    let is_mixed = [u8::is_ascii_uppercase, u8::is_ascii_lowercase].map(|it| inner.iter().any(it));
    let is_literal = is_mixed == [true; 2] && !inner.starts_with(b"+") && !inner.contains(&b'.');
    (text.get(inner.len() + 1) == Some(&close) && is_literal).then_some((inner, inner.len() + 2))
}

/// The host of the last database URL in a text, which is in lower case.
fn url_in(text: &[u8]) -> Option<&[u8]> {
    let at = memmem::rfind(text, b"://").or_else(|| memmem::rfind(text, b":@"))?;
    let scheme = &text[at - SCHEME.count(text[..at].iter().rev(), 60)..at];
    let is_named = |name: &str| memmem::find(scheme, name.as_bytes()).is_some();
    let rest = &text[at + 1..];
    let rest = &rest[Class::NONE.and("@/").count(rest, 3)..];
    let authority = &rest[..USER.and(":").count(rest, REACH)];
    let host = memchr::memrchr(b'@', authority).map_or(0, |at| at + 1);
    DATABASES
        .split(' ')
        .any(is_named)
        .then(|| host_at(&rest[host..]))
}

/// The host that this key has for its value.
fn value_of<'t>(key: &str, text: &'t [u8]) -> Option<&'t [u8]> {
    memmem::find_iter(text, key).find_map(|at| {
        let is_own_word = !text[..at].last().is_some_and(|it| URL_SAFE.has(*it));
        let value = text[at + key.len()..]
            .strip_prefix(b"=")
            .filter(|_| is_own_word)?;
        Some(host_at(value.strip_prefix(b"tcp:").unwrap_or(value)))
    })
}

fn host_at(text: &[u8]) -> &[u8] {
    &text[..HOST.count(text, 255)]
}

fn is_real(password: &[u8], host: &[u8]) -> bool {
    is_remote(host) && is_generated(password, &[password, b" ", host].concat())
}

/// `around` is where a word such as `example` shows that it is all made up.
fn is_generated(password: &[u8], around: &[u8]) -> bool {
    is_real_password(password) && !is_made_up(around, password)
}
