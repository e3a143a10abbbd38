//! Reads Cobertura's and JaCoCo's XML, which differ mostly in their names.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use ringfence_changes::Written;

use crate::lines::Lines;

/// The names that one format uses.
pub(crate) struct Dialect {
    root: &'static str,
    /// The element of a source file, and the attribute with its name.
    file: (&'static str, &'static str),
    /// The element whose `name` is the folder of the files in it.
    package: Option<&'static str>,
    /// The attributes of a `<line>`.
    number: &'static str,
    hits: &'static str,
}

pub(crate) const COBERTURA: Dialect = Dialect {
    root: "coverage",
    file: ("class", "filename"),
    package: None,
    number: "number",
    hits: "hits",
};

pub(crate) const JACOCO: Dialect = Dialect {
    root: "report",
    file: ("sourcefile", "name"),
    package: Some("package"),
    number: "nr",
    hits: "ci",
};

pub(crate) fn read(text: &str, dialect: &Dialect) -> Result<Written<Lines>, String> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut written, mut package, mut depth) = (Written::default(), String::new(), 0_usize);
    let mut in_source = false;
    loop {
        let event = reader.read_event();
        let position = reader.error_position();
        match event
            .map_err(|error| format!("it is malformed or cut off at byte {position}: {error}"))?
        {
            Event::Start(element) => {
                match element.local_name().as_ref() {
                    name if depth == 0 && name != dialect.root => {
                        return Err(format!("its root is <{name}>, not <{}>", dialect.root));
                    }
                    "source" => written.folders.push(String::new()),
                    "line" => add_line(&element, dialect, &mut written)?,
                    name if Some(name) == dialect.package => package = attribute(&element, "name")?,
                    name if name == dialect.file.0 => {
                        let name = attribute(&element, dialect.file.1)?;
                        let path = if package.is_empty() {
                            name
                        } else {
                            format!("{package}/{name}")
                        };
                        written.files.push((path, Lines::default()));
                    }
                    _ => {}
                }
                in_source = element.local_name().as_ref() == "source";
                depth += 1;
            }
            Event::Text(text) if in_source => written
                .folders
                .last_mut()
                .into_iter()
                .for_each(|folder| *folder += text.trim()),
            Event::End(_) => (depth, in_source) = (depth - 1, false),
            Event::Eof if depth > 0 => return Err("it is cut off".into()),
            Event::Eof => return Ok(written),
            _ => {}
        }
    }
}

fn add_line(
    element: &BytesStart,
    dialect: &Dialect,
    written: &mut Written<Lines>,
) -> Result<(), String> {
    let (number, hits) = (
        attribute(element, dialect.number)?,
        attribute(element, dialect.hits)?,
    );
    let (Ok(line), Ok(count), Some((_, lines))) = (
        number.parse(),
        hits.parse::<f64>(),
        written.files.last_mut(),
    ) else {
        return Err(format!(
            "a <line> with the number {number:?} and the count {hits:?} is malformed"
        ));
    };
    lines.record(line, count > 0.0);
    Ok(())
}

fn attribute(element: &BytesStart, name: &str) -> Result<String, String> {
    let found = element.try_get_attribute(name).ok().flatten();
    let value = found.and_then(|found| {
        found
            .normalized_value(XmlVersion::Implicit1_0)
            .ok()
            .map(String::from)
    });
    value.ok_or_else(|| {
        format!(
            "a <{}> has no valid `{name}`",
            element.local_name().as_ref()
        )
    })
}
