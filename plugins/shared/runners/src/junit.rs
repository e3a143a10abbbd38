//! Reads JUnit XML, which every tool writes a little differently.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use ringfence_sdk::Failure;
use ringfence_sdk::runner::{Outcome, Test};

use crate::trace::WORK;

/// The longest message, in characters.
const MESSAGE_LETTERS: usize = 300;

/// The host cuts an id here, and uses the rest only to tell tests of one id apart.
const SUITE_MARK: &str = "\tsuite: ";

/// One `<testcase>`.
pub struct Case {
    /// Its `classname` attribute.
    pub classname: String,
    /// Its `name` attribute.
    pub name: String,
    /// Its `file` attribute, which few tools write.
    pub file: String,
    /// The names of the `<testsuite>`s around it.
    suites: String,
    /// `Failed` for a `<failure>` and `Crashed` for an `<error>`.
    pub outcome: Outcome,
    /// The type, message and text of its failure or error.
    pub detail: String,
}

impl Case {
    /// One that a tool has reported in another form.
    pub fn new(classname: &str, name: &str, outcome: Outcome) -> Self {
        Self {
            classname: classname.into(),
            name: name.into(),
            file: String::new(),
            suites: String::new(),
            outcome,
            detail: String::new(),
        }
    }

    /// The test as the report has it, for a runner to refine.
    pub fn test(&self) -> Test {
        Test {
            id: format!("{}::{}", self.classname, self.name),
            name: self.name.clone(),
            file: self
                .file
                .trim_start_matches(WORK)
                .trim_start_matches("./")
                .into(),
            whole_file: false,
            outcome: self.outcome,
            message: summary(&self.detail),
        }
    }

    /// Whether it has a failure or an error that counts.
    pub fn is_red(&self) -> bool {
        matches!(self.outcome, Outcome::Failed | Outcome::Crashed)
    }

    fn open(element: &BytesStart, suites: &[String]) -> Result<Self, String> {
        Ok(Self {
            suites: suites.concat(),
            classname: attribute(element, "classname")?,
            name: attribute(element, "name")?,
            file: attribute(element, "file")?,
            outcome: match attribute(element, "status")?.to_lowercase().as_str() {
                "notrun" | "disabled" | "skipped" => Outcome::Skipped,
                "fail" | "failed" => Outcome::Failed,
                _ => Outcome::Passed,
            },
            detail: String::new(),
        })
    }

    /// Takes in a child element. Returns whether its text belongs to the detail.
    fn note(&mut self, child: &BytesStart) -> Result<bool, String> {
        let red = match child.local_name().as_ref() {
            "failure" => Outcome::Failed,
            "error" => Outcome::Crashed,
            "skipped" => {
                self.outcome = Outcome::Skipped;
                return Ok(false);
            }
            "flakyFailure" | "flakyError" if self.outcome == Outcome::Passed => {
                self.outcome = Outcome::Flaky;
                return Ok(false);
            }
            _ => return Ok(false),
        };
        // An expected failure has `<skipped>` too.
        if matches!(self.outcome, Outcome::Passed | Outcome::Flaky) {
            self.outcome = red;
        }
        let (message, kind) = (attribute(child, "message")?, attribute(child, "type")?);
        self.detail += &format!("{message}\n{kind}\n");
        Ok(true)
    }
}

/// The first line of a text that says something, cut to a length that fits a finding.
pub fn summary(text: &str) -> String {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty());
    line.unwrap_or_default()
        .chars()
        .take(MESSAGE_LETTERS)
        .collect()
}

/// The tests of all reports, each as `interpret` sees its case.
pub fn read(reports: &[Vec<u8>], interpret: impl Fn(&Case) -> Test) -> Result<Vec<Test>, Failure> {
    if reports.is_empty() {
        return Err(Failure::Input("the command names no `junit` report".into()));
    }
    let mut tests = Vec::new();
    for report in reports {
        each_case(&String::from_utf8_lossy(report), |case| {
            let mut test = interpret(&case);
            if !case.suites.is_empty() {
                test.id += &format!("{SUITE_MARK}{}", case.suites);
            }
            tests.push(test);
        })
        .map_err(Failure::Input)?;
    }
    Ok(tests)
}

fn each_case(xml: &str, mut found: impl FnMut(Case)) -> Result<(), String> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut depth, mut has_root, mut in_detail) = (0_usize, false, false);
    let (mut case, mut suites) = (None::<Case>, Vec::new());
    loop {
        let event = reader.read_event().map_err(|error| {
            format!(
                "it is malformed or cut off at byte {}: {error}",
                reader.error_position()
            )
        })?;
        match (event, &mut case) {
            (Event::Start(element), open) => {
                match (element.local_name().as_ref(), open.as_mut()) {
                    ("testsuites", None) => has_root = true,
                    ("testsuite", None) => {
                        // Playwright has the browser for a host.
                        suites
                            .push(attribute(&element, "name")? + &attribute(&element, "hostname")?);
                        has_root = true;
                    }
                    (other, _) if depth == 0 => {
                        return Err(format!("it is no JUnit report: its root is <{other}>"));
                    }
                    ("testcase", None) => *open = Some(Case::open(&element, &suites)?),
                    ("testcase", Some(_)) => return Err("one <testcase> is inside another".into()),
                    (_, Some(case)) => in_detail = case.note(&element)?,
                    (_, None) => {}
                }
                depth += 1;
            }
            (Event::End(element), open) => {
                depth -= 1;
                in_detail = false;
                match element.local_name().as_ref() {
                    "testcase" => open.take().map_or((), &mut found),
                    "testsuite" if open.is_none() => drop(suites.pop()),
                    _ => {}
                }
            }
            (Event::Text(text), Some(case)) if in_detail => case.detail += &text,
            (Event::CData(text), Some(case)) if in_detail => case.detail += &text,
            (Event::GeneralRef(name), Some(case)) if in_detail => {
                let entity = format!("&{};", &*name);
                case.detail += &quick_xml::escape::unescape(&entity).unwrap_or_default();
            }
            (Event::Eof, _) if depth > 0 => return Err("it is cut off".into()),
            (Event::Eof, _) if !has_root => return Err("it is empty, or not UTF-8 XML".into()),
            (Event::Eof, _) => return Ok(()),
            _ => {}
        }
    }
}

fn attribute(element: &BytesStart, name: &str) -> Result<String, String> {
    let malformed = |error: &dyn std::error::Error| format!("an attribute is malformed: {error}");
    let Some(found) = element
        .try_get_attribute(name)
        .map_err(|error| malformed(&error))?
    else {
        return Ok(String::new());
    };
    let value = found.normalized_value(XmlVersion::Implicit1_0);
    Ok(value.map_err(|error| malformed(&error))?.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = r#"<?xml version="1.0"?>
<testsuites><testsuite>
<testcase classname="a" name="x &amp; y"/>
<testcase classname="a" name="red"><failure>1 &lt; 2</failure><system-out>noise</system-out></testcase>
<testcase classname="a" name="error"><error message="boom"/></testcase>
<testcase classname="a" name="todo"><skipped/><failure/></testcase>
<testcase classname="a" name="off" status="notrun"/>
<testcase classname="a" name="retried"><flakyFailure/></testcase>
</testsuite></testsuites>"#;

    fn tests(xml: &str) -> Result<Vec<Test>, Failure> {
        read(&[xml.into()], Case::test)
    }

    #[test]
    fn every_outcome_is_told_apart() {
        use Outcome::*;
        let found = tests(REPORT).unwrap();
        let outcomes: Vec<_> = found.iter().map(|test| test.outcome).collect();
        assert_eq!(outcomes, [Passed, Failed, Crashed, Skipped, Skipped, Flaky]);
        assert_eq!((&*found[0].id, &*found[1].message), ("a::x & y", "1 < 2"));
    }

    #[test]
    fn namesakes_carry_their_suites() {
        let report = "<testsuites><testsuite name='a'><testsuite name='b'><testcase name='t'/>\
            </testsuite><testcase name='t'/></testsuite></testsuites>";
        let ids = Vec::from_iter(tests(report).unwrap().into_iter().map(|test| test.id));
        assert_eq!(ids, ["::t\tsuite: ab", "::t\tsuite: a"]);
    }

    #[test]
    fn a_report_saved_on_windows_reads_the_same() {
        let windows = format!("\u{feff}{}\r\n\r\n", REPORT.replace('\n', "\r\n"));
        assert_eq!(tests(&windows), tests(REPORT));
    }

    #[test]
    fn a_report_that_is_cut_anywhere_is_refused() {
        for end in 0..REPORT.len() {
            assert!(tests(&REPORT[..end]).is_err(), "{}", &REPORT[..end]);
        }
    }

    #[test]
    fn other_xml_is_refused() {
        assert!(tests("<html><testcase name='a'/></html>").is_err());
    }
}
