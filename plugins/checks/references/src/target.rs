//! What a link's destination asks for.

use percent_encoding::percent_decode_str;

pub(crate) struct Target {
    /// Empty for the page itself.
    pub(crate) path: String,
    pub(crate) fragment: String,
    /// The last line that it points at.
    pub(crate) line: Option<usize>,
}

impl Target {
    /// `None` if it leads out of the repository, or something else fills it in.
    pub(crate) fn parse(destination: &str) -> Option<Self> {
        let destination = destination.trim();
        let (address, fragment) = destination.split_once('#').unwrap_or((destination, ""));
        let address = address.split('?').next()?;
        let (path, line) = match address.rsplit_once(':') {
            Some((path, lines)) if has_extension(path) => (path, Some(last_line(lines)?)),
            _ => (address, fragment.strip_prefix('L').and_then(last_line)),
        };
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (path, fragment) = (decode(path), decode(fragment));
        let is_outside = path.contains(':') || path.starts_with("//");
        let is_filled_in = path.contains(['{', '<', '$', '*', '`', '"'])
            || path.starts_with(['@', '~', '%', '^', '!'])
            || path.contains("...")
            || path.ends_with("_URL")
            || fragment.contains(['{', '$']);
        (!is_outside && !is_filled_in).then_some(Self {
            path,
            fragment,
            line,
        })
    }
}

/// Of `12`, `12-20`, `12-L20` or `12C3-L20C9`.
fn last_line(lines: &str) -> Option<usize> {
    let number = |it: &str| {
        it.trim_start_matches('L')
            .split('C')
            .next()?
            .parse::<usize>()
            .ok()
    };
    lines
        .split('-')
        .try_fold(0, |last, it| Some(number(it)?.max(last)))
}

pub(crate) fn extension(path: &str) -> Option<String> {
    let (_, extension) = path.rsplit('/').next()?.rsplit_once('.')?;
    let is_word = extension.starts_with(|it: char| it.is_ascii_alphabetic());
    is_word.then(|| extension.to_ascii_lowercase())
}

pub(crate) fn has_extension(path: &str) -> bool {
    extension(path).is_some()
}

pub(crate) fn is_markdown(path: &str) -> bool {
    matches!(extension(path).as_deref(), Some("md" | "markdown" | "mdx"))
}
