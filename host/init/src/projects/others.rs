//! Maven, Gradle, Ruby, PHP and CMake, whose own tools take care of what lies below their folder.

use super::Survey;
use crate::InitError;
use crate::command::{Command, JUNIT, REPORT, Role};
use crate::project_files::{ProjectFiles, join};
use crate::services;

const GRADLE: [&str; 4] = [
    "settings.gradle",
    "settings.gradle.kts",
    "build.gradle",
    "build.gradle.kts",
];

/// A step for setup, and the test command.
type Recipe = fn(&ProjectFiles) -> Option<(String, Command)>;

/// Each kind's manifests, the word by which a workflow starts its tests, and its recipe.
const KINDS: [(&[&str], &[&str], Recipe); 5] = [
    (&["pom.xml"], &["mvn", "mvnw"], maven),
    (&GRADLE, &["gradle", "gradlew"], gradle),
    (
        &["Gemfile", ".rspec", "Rakefile"],
        &["rspec", "rake", "rails"],
        ruby,
    ),
    (
        &["composer.json", "phpunit.xml", "phpunit.xml.dist"],
        &["phpunit", "composer", "php"],
        php,
    ),
    (&["CMakeLists.txt"], &["ctest"], cmake),
];

pub(super) fn add(survey: &mut Survey) -> Result<(), InitError> {
    for (manifests, programs, recipe) in KINDS {
        for files in survey.topmost_with(manifests) {
            survey.folders.insert(files.dir.clone());
            let Some((setup, mut command)) = recipe(&files) else {
                continue;
            };
            if !setup.is_empty() {
                survey.install(&files.dir, &setup);
            }
            let test = survey.ci.find(&files.dir, |it| {
                programs.contains(&it.program()) && !it.has("install")
            });
            let needs = manifests
                .iter()
                .map(|it| files.text(it))
                .collect::<Result<String, _>>()?;
            command.run_as(test, services::for_tests(&files, test, &needs));
            survey.commands.push(Command {
                dir: files.dir,
                ..command
            });
        }
    }
    if survey.files.paths().any(|it| it.ends_with(".csproj")) {
        survey.notes.push(
            "the .NET projects are left out; add a command that has `dotnet test` write JUnit"
                .into(),
        );
    }
    Ok(())
}

fn command(
    id: &'static str,
    about: &str,
    endings: &'static [&'static str],
    role: Role,
    run: String,
) -> Command {
    Command {
        role,
        id,
        about: about.into(),
        run,
        reach: Some((endings, Vec::new())),
        ..Command::default()
    }
}

/// A project in a subfolder may be only a wrapper, such as an app's for Android.
fn has_java_tests(files: &ProjectFiles) -> bool {
    files.dir.is_empty()
        || files.paths().any(|it| it.contains("src/test/")) && !files.dir.ends_with("android")
}

fn maven(files: &ProjectFiles) -> Option<(String, Command)> {
    let has_wrapper = files.has("mvnw") && files.has(".mvn/wrapper/maven-wrapper.properties");
    let maven = if has_wrapper { "sh mvnw" } else { "mvn" };
    // Otherwise an old failure in one module keeps the tests of those that need it from running.
    let run = format!("{maven} --batch-mode --offline test -Dmaven.test.failure.ignore");
    let role = Role::Test("**/target/surefire-reports/TEST-*.xml");
    // Surefire downloads its support for a test framework only when it has tests to run.
    let setup = run.replace(" --offline", "");
    has_java_tests(files).then(|| {
        (
            setup,
            command("maven", "Java, tested by Maven", &["java", "kt"], role, run),
        )
    })
}

fn gradle(files: &ProjectFiles) -> Option<(String, Command)> {
    let has_wrapper = files.has("gradlew") && files.has("gradle/wrapper/gradle-wrapper.jar");
    let gradle = format!(
        "{} --no-daemon --continue",
        if has_wrapper { "sh gradlew" } else { "gradle" }
    );
    // Only a run downloads what the tests need at run time, and an old failure must not fail setup.
    let setup = format!("({gradle} test || {gradle} testClasses)");
    let (role, run) = (
        Role::Test("**/build/test-results/test/TEST-*.xml"),
        format!("{gradle} --offline test"),
    );
    (has_java_tests(files) && !files.has("pom.xml")).then(|| {
        (
            setup,
            command(
                "gradle",
                "Java, tested by Gradle",
                &["java", "kt"],
                role,
                run,
            ),
        )
    })
}

fn ruby(files: &ProjectFiles) -> Option<(String, Command)> {
    let (setup, launcher) = match files.has("Gemfile") {
        true => (
            "bundle config set --global path ~/gems && bundle install",
            "bundle exec ",
        ),
        false => ("", ""),
    };
    let is_rails = files.has("bin/rails");
    let prepare = match is_rails && files.has("config/database.yml") {
        true => format!("RAILS_ENV=test {launcher}rails db:prepare &&\n"),
        false => String::new(),
    };
    let has = |folder: &str, is_test: fn(&str) -> bool| {
        files
            .paths()
            .any(|it| it.starts_with(folder) && it.ends_with(".rb") && is_test(it))
    };
    let (tool, run) = if has("spec/", |it| it.ends_with("_spec.rb")) {
        ("RSpec", "rspec --format progress --format json")
    } else if !has("test/", |it| {
        it.ends_with("_test.rb") || it.contains("/test_")
    }) {
        return None;
    } else if is_rails {
        ("Minitest", "rails test --verbose")
    } else {
        (
            "Minitest",
            r#"ruby -Ilib -Itest -e 'Dir["test/**/{test_*,*_test}.rb"].sort.each { require "./#{_1}" }' -- --verbose"#,
        )
    };
    let (about, run) = (
        format!("Ruby, tested by {tool}"),
        format!("{prepare}{launcher}{run}"),
    );
    Some((
        setup.into(),
        command("ruby", &about, &["rb"], Role::PlainTest, run),
    ))
}

fn php(files: &ProjectFiles) -> Option<(String, Command)> {
    let (setup, folder) = match files.mentions("composer.json", &["phpunit/phpunit"]) {
        true => ("composer install --no-interaction", "vendor/bin/"),
        false => ("", ""),
    };
    let tests = if files.has_any(&["phpunit."]) {
        ""
    } else {
        " tests"
    };
    let run = format!("{folder}phpunit --log-junit {REPORT}{tests}");
    let has_tests = files.paths().any(|it| it.ends_with("Test.php"));
    has_tests.then(|| {
        (
            setup.into(),
            command("php", "PHP, tested by PHPUnit", &["php"], JUNIT, run),
        )
    })
}

fn cmake(files: &ProjectFiles) -> Option<(String, Command)> {
    let has_tests = files.paths().any(|it| {
        it.ends_with("CMakeLists.txt") && files.mentions(it, &["add_test", "_discover_tests"])
    });
    // Configuring may download what the build needs.
    let setup = "cmake -S . -B ~/build";
    let run = format!(
        "cmake -S . -B ~/build -DFETCHCONTENT_FULLY_DISCONNECTED=ON && cmake --build ~/build -j $(nproc) &&\n\
        ctest --test-dir ~/build --output-on-failure --output-junit {REPORT}"
    );
    // Several projects cannot share a build's folder.
    let build = format!("~/{}", shell_words::quote(&join("build", &files.dir)));
    let own = |script: &str| script.replace("~/build", &build);
    has_tests.then(|| {
        (
            own(setup),
            command(
                "cmake",
                "C or C++, tested by CTest",
                &["c", "cc", "cpp", "h", "hpp"],
                JUNIT,
                own(&run),
            ),
        )
    })
}
