//! Go, under the configuration that `init` writes.

use super::*;

#[test]
#[ignore = "needs Go and gotestsum"]
fn gotestsum_is_read() {
    let tests = "package calc\n\nimport \"testing\"\n\nfunc TestTwo(t *testing.T) {}\n\nfunc TestFive(t *testing.T) {\n\tif Double(5) != 10 {\n\t\tt.Error(\"wrong\")\n\t}\n}\n";
    let files = [
        ("go.mod", "module example.com/calc\n\ngo 1.19\n"),
        (
            "calc.go",
            "package calc\n\nfunc Double(n int) int { return n + 2 }\n",
        ),
        ("calc_test.go", tests),
    ];
    let repo = initialised(&files);
    edit(&repo, "calc_test.go", "!= 10", "!= 7");
    gate_with_tools(&repo, &["--proves", "*::TestFive"]).is_blocked_by("gate/base-tests");
    repo.git(["restore", "."]);
    edit(&repo, "calc.go", "n + 2", "n * 2");
    passes_in_full(&repo, &["--kind", "bug"]);

    let repeat = "import \"strings\"\n\nfunc Pad(n int) string { return strings.Repeat(\" \", n) }\n\nfunc Double";
    edit(&repo, "calc.go", "func Double", repeat);
    repo.commit();
    edit(&repo, "calc.go", "\" \", n)", "\" \", n*n)");
    append(
        &repo,
        "calc_test.go",
        "\nfunc TestPad(t *testing.T) { if len(Pad(-2)) != 4 { t.Fail() } }\n",
    );
    gate_with_tools(&repo, &["--kind", "bug"])
        .exits(0)
        .says("calc.go:5)");

    edit(&repo, "calc.go", "Double", "Twice");
    edit(&repo, "calc_test.go", "Double", "Twice");
    gate_with_tools(&repo, &[])
        .is_blocked_by("gate/base-tests")
        .never_says("gate/canary");
}
