//! Maven.

use super::*;

/// For the plugins and libraries of Debian's own Maven repository.
const POM: &str = "<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>demo</groupId><artifactId>calc</artifactId><version>1</version>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
</project>
";

#[test]
#[ignore = "needs Maven"]
fn surefire_is_read_and_a_report_from_setup_does_not_count() {
    let source = "src/main/java/demo/Calc.java";
    let test = |name, input: u8| {
        let body = format!(
            "@org.junit.Test public void doubles() {{ org.junit.Assert.assertEquals({}, Calc.twice({input})); }}",
            input * 2
        );
        format!("package demo;\npublic class {name} {{\n    {body}\n}}\n")
    };
    let (two, five) = (test("TwoTest", 2), test("FiveTest", 5));
    let files = [
        ("pom.xml", POM),
        (".gitignore", "target\n"),
        (
            source,
            "package demo;\nclass Calc { static int twice(int n) { return n + 2; } }\n",
        ),
        ("src/test/java/demo/TwoTest.java", &two),
        ("src/test/java/demo/FiveTest.java", &five),
    ];
    let run = "mvn --offline --quiet -Dmaven.repo.local=/usr/share/maven-repo test";
    let repo = committed(
        run,
        &format!(
            "reports = {{ junit = '**/surefire-reports/*.xml' }}\n[commands.setup]\nrun = '{run} || true'"
        ),
        &files,
    );
    edit(&repo, source, "n + 2", "n * 2");
    passes_in_full(
        &repo,
        &["--kind", "bug", "--proves", "demo.FiveTest::doubles"],
    );
    repo.git(["rm", "--quiet", "src/test/java/demo/TwoTest.java"]);
    edit(
        &repo,
        "pom.xml",
        "<properties>",
        "<properties><test>FiveTest</test>",
    );
    gate_with_tools(&repo, &[]).is_blocked_by("gate/test-missing");
}
