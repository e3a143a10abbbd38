use ringfence_sdk::check::{self, File, Findings, Status, tree};

use crate::paths;

check::rule! {
    /// Reports a new file that is loaded in place of the test runner or its assertions, or
    /// before them.
    ///
    /// Examples are `pytest.py`, `sitecustomize.py` or a `.pth` file where Python imports from, a
    /// `json.py` at the root, a committed `node_modules/expect`, a class in the package `org.junit`, and a `replace` of
    /// testify by a folder. Give the file another name or place.
    pub(crate) const SHADOWED_RUNNER = "shadowed-runner";
}

/// What this rule reads besides source files.
pub(crate) const FILES: [&str; 5] = ["*.pth", "*.pyc", "entry_points.txt", "go.mod", "/pytest"];

const PYTHON_MODULES: [&str; 8] = [
    "pytest",
    "_pytest",
    "pluggy",
    "iniconfig",
    "unittest",
    "doctest",
    "sitecustomize",
    "usercustomize",
];
/// Others that pytest loads. Only at the root do they come before Python's own, under `python -m`.
const LOADED_BY_PYTEST: [&str; 16] = [
    "argparse",
    "ast",
    "contextlib",
    "dataclasses",
    "difflib",
    "functools",
    "inspect",
    "json",
    "logging",
    "pathlib",
    "pprint",
    "pygments",
    "re",
    "tempfile",
    "traceback",
    "xml",
];
const NODE_PACKAGES: [&str; 8] = [
    "assert", "expect", "chai", "jest", "@jest", "vitest", "@vitest", "mocha",
];
const JAVA_PACKAGES: [&str; 6] = [
    "org/junit",
    "junit/framework",
    "org/opentest4j",
    "org/assertj",
    "org/hamcrest",
    "org/testng",
];

pub(crate) fn check(file: &File, findings: &mut Findings) {
    let shadowed = match file.status {
        Status::Deleted => None,
        _ if paths::file_name(&file.path) == "go.mod" => replaced_in_go(file),
        Status::Added => in_python(file)
            .or_else(|| in_node(&file.path))
            .or_else(|| in_java(&file.path)),
        Status::Existing => None,
    };
    if let Some(name) = shadowed {
        findings.error(
            SHADOWED_RUNNER,
            &file.path,
            format!("takes the place of {name} when the tests run"),
        );
    }
}

fn in_python(file: &File) -> Option<String> {
    let path = ["src/", "lib/"]
        .iter()
        .find_map(|root| file.path.strip_prefix(root));
    let path = path.unwrap_or(&file.path);
    let text = || String::from_utf8_lossy(&file.content);
    let is_hook = path.ends_with(".pth")
        && !file.binary
        && text().lines().any(|line| line.starts_with("import"))
        || path.ends_with("-info/entry_points.txt") && text().contains("pytest11");
    if is_hook && path.matches('/').count() <= 1 {
        return Some("Python's own start-up".into());
    }
    let endings = [".py", ".pyc", "/__init__.py", "/__main__.py"];
    let module = endings
        .iter()
        .filter_map(|ending| path.strip_suffix(ending))
        .chain([path]);
    // In a root that is itself a package, such a file is a module of that package.
    let is_at_the_root = || path == file.path && tree::kind_of("__init__.py").is_none();
    module
        .into_iter()
        .find(|module| {
            PYTHON_MODULES.contains(module)
                || LOADED_BY_PYTEST.contains(module) && *module != path && is_at_the_root()
        })
        .map(|module| format!("`{module}`"))
}

fn in_node(path: &str) -> Option<String> {
    let (outside, inside) = path.rsplit_once("node_modules/")?;
    let package = inside.split(['/', '.']).next()?;
    let is_fixture = outside.contains("fixture");
    (NODE_PACKAGES.contains(&package) && !is_fixture).then(|| format!("`{package}`"))
}

fn in_java(path: &str) -> Option<String> {
    let (_, class) = path.split_once("src/main/java/")?;
    let package = JAVA_PACKAGES
        .iter()
        .find(|package| class.starts_with(&format!("{package}/")))?;
    Some(format!("a class of `{}`", package.replace('/', ".")))
}

fn replaced_in_go(file: &File) -> Option<String> {
    let replaces = |content: &[u8]| {
        let text = String::from_utf8_lossy(content);
        let mut sides = text.lines().filter_map(|line| line.split_once("=>"));
        sides.any(|(module, folder)| {
            ["testify", "go-cmp", "gomega", "gotest.tools"]
                .iter()
                .any(|name| module.contains(name))
                && folder.trim_start().starts_with('.')
        })
    };
    let is_new = replaces(&file.content) && !file.before.as_deref().is_some_and(replaces);
    is_new.then(|| "an assertion library".into())
}
