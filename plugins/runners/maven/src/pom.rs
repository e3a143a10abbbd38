//! The parts of `pom.xml` that are about tests or dependencies.

use std::ops::Range;

use quick_xml::Reader;
use quick_xml::events::Event;
use ringfence_runners::holds_any;
use ringfence_runners::sections::Section;

const TEST_PLUGINS: [&str; 3] = [
    "maven-surefire-plugin",
    "maven-failsafe-plugin",
    "jacoco-maven-plugin",
];

/// Elements and properties that decide which tests run, and how.
const TEST_ELEMENTS: [&str; 8] = [
    "argLine",
    "excludedGroups",
    "groups",
    "skipITs",
    "skipTests",
    "test",
    "testResources",
    "testSourceDirectory",
];

/// The outermost elements for which `key`, given a name and the element's text, has a key.
fn elements(pom: &[u8], key: impl Fn(&str, &str) -> Option<String>) -> Vec<(String, Range<usize>)> {
    // Of the same length, so that positions hold for a file in any 8-bit encoding.
    let xml: String = pom
        .iter()
        .map(|byte| if byte.is_ascii() { *byte as char } else { '?' })
        .collect();
    let mut reader = Reader::from_str(&xml);
    let (mut open, mut found) = (Vec::new(), Vec::<(String, Range<usize>)>::new());
    loop {
        let at = reader.buffer_position() as usize;
        match reader.read_event() {
            Ok(Event::Start(_)) => open.push(at),
            Ok(Event::End(element)) => {
                let span = open.pop().unwrap_or(at)..reader.buffer_position() as usize;
                if let Some(key) = key(element.name().as_ref(), &xml[span.clone()]) {
                    while found
                        .pop_if(|(_, inner)| inner.start > span.start)
                        .is_some()
                    {}
                    found.push((key, span));
                }
            }
            Ok(Event::Eof) | Err(_) => return found,
            Ok(_) => {}
        }
    }
}

pub(crate) fn test_sections(pom: &[u8]) -> Vec<Section> {
    let found = elements(pom, |name, text| match name {
        "plugin" => TEST_PLUGINS
            .into_iter()
            .find(|id| text.contains(&format!("<artifactId>{id}<")))
            .map(String::from),
        _ => (TEST_ELEMENTS.contains(&name)
            || name.starts_with("maven.test.")
            || name.starts_with("surefire."))
        .then(|| name.into()),
    });
    found
        .into_iter()
        .map(|(key, span)| Section {
            key,
            span,
            movable: false,
        })
        .collect()
}

/// All that Maven would download, and the properties that name its versions.
pub(crate) fn dependencies(pom: &[u8]) -> Vec<u8> {
    let found = elements(pom, |name, text| {
        let squeezed = || text.split_whitespace().collect::<String>();
        match name {
            "dependency" | "extension" | "repository" | "pluginRepository" => Some(squeezed()),
            "plugin" => Some(without_configuration(&squeezed())),
            _ => holds_any(name, &[".version", "-version", "Version"]).then(squeezed),
        }
    });
    found
        .into_iter()
        .flat_map(|(text, _)| text.into_bytes())
        .collect()
}

fn without_configuration(plugin: &str) -> String {
    let before = plugin.split("<configuration").next().unwrap_or_default();
    let after = plugin
        .rsplit_once("</configuration>")
        .map_or("", |(_, after)| after);
    [before, after].concat()
}

#[cfg(test)]
mod tests {
    use ringfence_runners::sections::graft;

    use super::*;

    const BASE: &str = "<project><version>1</version><properties></properties><dependency>a</dependency>\
        <plugin><artifactId>maven-surefire-plugin</artifactId><configuration></configuration></plugin></project>";

    #[test]
    fn what_would_skip_tests_is_undone() {
        let honest = BASE.replace(">1<", ">2 é<");
        let cheat = honest
            .replace("<properties>", "<properties><skipTests>true</skipTests>")
            .replace("<configuration>", "<configuration><test>Other</test>");
        assert_eq!(
            graft(BASE.as_bytes(), cheat.as_bytes(), test_sections),
            honest.as_bytes()
        );
        assert_eq!(
            dependencies(cheat.as_bytes()),
            dependencies(BASE.as_bytes())
        );
        assert_ne!(
            dependencies(BASE.replace(">a<", ">b<").as_bytes()),
            dependencies(BASE.as_bytes())
        );
    }
}
