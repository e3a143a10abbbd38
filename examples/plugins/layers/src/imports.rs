//! Finds imports by the look of their lines. It does not parse, so one that a string or a block
//! comment quotes counts too, and a path that is computed or aliased does not.

use std::ops::Range;

pub(crate) const EXTENSIONS: [&str; 7] = ["py", "js", "jsx", "mjs", "cjs", "ts", "tsx"];

pub(crate) struct Import {
    pub(crate) span: Range<usize>,
    /// Where it may lead, from the repository's root.
    pub(crate) paths: Vec<String>,
}

pub(crate) fn find(path: &str, text: &str, python_roots: &[String]) -> Vec<Import> {
    match path.ends_with(".py") {
        true => python(path, text, python_roots),
        false => javascript(path, text),
    }
}

/// Each name of `import a.b, c`, and of `from a import b, c`, where `b` may be a folder too.
fn python(path: &str, text: &str, roots: &[String]) -> Vec<Import> {
    let mut imports = Vec::new();
    let mut lines = text
        .lines()
        .map(|line| line.split('#').next().unwrap_or(line).trim());
    while let Some(line) = lines.next() {
        let from = line
            .strip_prefix("from ")
            .and_then(|rest| rest.split_once(" import"));
        let Some((package, names)) = from.or(line.strip_prefix("import ").map(|it| ("", it)))
        else {
            continue;
        };
        let mut pieces = vec![names];
        while let Some(&last) = pieces.last()
            && (last.ends_with('\\') || (names.contains('(') && !last.contains(')')))
            && let Some(next) = lines.next()
        {
            pieces.push(next);
        }
        let names = pieces
            .iter()
            .flat_map(|piece| piece.split([',', '(', ')', '\\']));
        for name in names.filter_map(|it| it.split_whitespace().next()) {
            let inside = package.trim_start_matches('.');
            let module = format!("{inside}/{name}").replace('.', "/");
            let paths = match package.len() - inside.len() {
                0 => roots
                    .iter()
                    .map(String::as_str)
                    .chain([""])
                    .map(|it| join(it, &module))
                    .collect(),
                dots => vec![join(path, &("../".repeat(dots) + &module))],
            };
            imports.push(Import {
                span: span(text, name),
                paths,
            });
        }
    }
    imports
}

/// Each relative path in quotes behind `from`, `import`, `import(` or `require(`.
fn javascript(path: &str, text: &str) -> Vec<Import> {
    let mut imports = Vec::new();
    for line in text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
    {
        let pieces = Vec::from_iter(line.split(['"', '\'']));
        for &[before, quoted] in pieces.array_windows() {
            let before = before.trim_end_matches([' ', '(']);
            let is_import = ["from", "import", "require"]
                .iter()
                .any(|it| before.ends_with(it));
            if is_import && quoted.starts_with('.') {
                let paths = vec![join(path, &format!("../{quoted}"))];
                imports.push(Import {
                    span: span(text, quoted),
                    paths,
                });
            }
        }
    }
    imports
}

fn join(start: &str, relative: &str) -> String {
    let mut names = Vec::new();
    for name in start.split('/').chain(relative.split('/')) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => _ = names.pop(),
            name => names.push(name),
        }
    }
    names.join("/")
}

/// Where a slice of the text lies in it.
fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
