//! What a path is for, going by its name alone.

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// How surely a folder of some name holds tests or their data.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    /// Only if there are tests in it.
    Possibly,
    /// Not always: `django/test` is source.
    Usually,
    /// It holds nothing else, wherever it is.
    Always,
}

/// How surely a folder of this name is for tests, if it may be at all.
pub fn holds_tests(name: &str) -> Option<Likelihood> {
    Some(match name {
        "tests" | "golden" | "goldens" | "testdata" | "test-data" | "test_data" | "fixtures"
        | "__tests__" | "__fixtures__" | "__mocks__" | "__snapshots__" => Likelihood::Always,
        "test" | "spec" | "e2e" | "cypress" | "testFixtures" => Likelihood::Usually,
        "testing" | "t" => Likelihood::Possibly,
        _ => return None,
    })
}

/// Whether a folder of this name usually holds tests or their data.
pub fn is_test_folder(name: &str) -> bool {
    holds_tests(name) >= Some(Likelihood::Usually)
}

/// Whether it is named as tests usually are.
pub fn looks_like_test(path: &str) -> bool {
    let name = file_name(path);
    path.rsplit('/').skip(1).any(is_test_folder)
        || name.starts_with("test_") && name.ends_with(".py")
        || [
            ".test.", ".spec.", ".test-d.", ".bench.", "_test.", "_tests.",
        ]
        .iter()
        .any(|part| name.contains(part))
        || matches!(
            name,
            "conftest.py" | "tests.py" | "tests.rs" | "test.rs" | "test.js"
        )
}

/// Whether it builds, documents or launches the project rather than being part of it.
pub fn looks_like_tooling(path: &str) -> bool {
    const ANYWHERE: [&str; 7] = [
        "docs",
        "examples",
        "benches",
        "benchmarks",
        "vendor",
        "node_modules",
        "dist",
    ];
    const AT_THE_TOP: [&str; 7] = [
        "scripts",
        "tools",
        "bench",
        "doc",
        "ci",
        "xtask",
        "playground",
    ];
    let name = file_name(path);
    let mut folders = path
        .split('/')
        .take_while(|folder| !matches!(*folder, "src" | "lib"));
    folders.any(|folder| ANYWHERE.contains(&folder))
        || path.starts_with('.')
        || path
            .split_once('/')
            .is_some_and(|(top, _)| AT_THE_TOP.contains(&top))
        || [".config.", ".conf.", ".setup."]
            .iter()
            .any(|part| name.contains(part))
            && !path.contains("src/")
        || matches!(
            path,
            "setup.py" | "noxfile.py" | "tasks.py" | "gulpfile.js" | "Gruntfile.js"
        )
}

/// The extensions of each language whose code is measured as one.
const LANGUAGES: [&[&str]; 10] = [
    &["py"],
    &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"],
    &["rs"],
    &["go"],
    &["java", "kt", "scala"],
    &["c", "cc", "cpp", "cxx"],
    &["cs"],
    &["rb"],
    &["php"],
    &["swift"],
];

/// Whether a tool that measured the other files should have measured this one too.
pub fn belongs_with<'a>(path: &str, mut measured: impl Iterator<Item = &'a String>) -> bool {
    let language = |path: &str| {
        let (_, extension) = path.rsplit_once('.')?;
        LANGUAGES
            .iter()
            .position(|known| known.contains(&extension))
    };
    let is_product = !looks_like_test(path)
        && !looks_like_tooling(path)
        && !path.ends_with(".d.ts")
        && file_name(path) != "build.rs";
    is_product
        && language(path).is_some()
        && measured.any(|other| language(other) == language(path))
}
