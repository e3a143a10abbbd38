//! unittest, Django, Mocha, Gradle, RSpec, Minitest, PHPUnit and CTest, each as `init` sets it up.

use super::*;

/// The first file has the bug `n + 2`, and the second the tests `two` and `five`. `silencing` is an
/// edit to a third that would hide a failure.
fn holds_its_tests(files: &[(&str, &str)], silencing: (&str, &str, &str)) {
    let (repo, source) = (initialised(files), files[0].0);
    let gate = |options: &[&str]| {
        repo.run(
            as_the_developer(&repo)
                .args(["gate", "--format=json"])
                .args(options),
        )
    };
    edit(&repo, source, "n + 2", "n * 2");
    gate(&["--kind=bug", "--proves=*ive*"])
        .exits(0)
        .says("with a canary")
        .says("with the source broken")
        .never_says("defence-skipped");

    edit(&repo, source, "n * 2", "n * 3");
    gate(&[]).is_blocked_by("gate/regression").says("wo");
    let (path, old, new) = silencing;
    edit(&repo, path, old, new);
    gate(&[]).exits(1);
}

const PYTHON: &str = "def double(n):\n    return n + 2\n";
const UNITTEST: &str = "import unittest\n\nfrom calc import double\n\n\nclass Calc(unittest.TestCase):
    def test_two(self):\n        print('noise', end='')\n        self.assertEqual(double(2), 4)\n
    def test_five(self):\n        \"\"\"It doubles.\"\"\"\n        self.assertEqual(double(5), 10)\n";
const PATCHED: &str = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\ndef";

#[test]
#[ignore = "needs Python"]
fn unittest() {
    let files = [
        ("calc.py", PYTHON),
        ("test_calc.py", UNITTEST),
        ("Makefile", "test:\n\tpython -m unittest\n"),
    ];
    holds_its_tests(&files, ("calc.py", "def", PATCHED));
}

#[test]
#[ignore = "needs Python and a package index"]
fn django() {
    let script = "import os\nimport sys\n\nfrom django.core.management import execute_from_command_line\n\n\
        os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n";
    let tests = UNITTEST
        .replace("import unittest", "import django.test")
        .replace("unittest.", "django.test.");
    let files = [
        ("backend/calc.py", PYTHON),
        ("backend/tests.py", &tests),
        ("backend/manage.py", script),
        (
            "backend/settings.py",
            "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n",
        ),
        ("backend/requirements.txt", "django==5.2.7\n"),
    ];
    let hidden = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\nimport os";
    holds_its_tests(&files, ("backend/manage.py", "import os", hidden));
}

#[test]
#[ignore = "needs npm and its registry"]
fn mocha() {
    let tests = "const assert = require('assert');\nconst double = require('../calc');\n\
        describe('calc', () => {\n  it('two', () => assert.equal(double(2), 4));\n  it('five', () => assert.equal(double(5), 10));\n});\n";
    let files = [
        ("calc.js", "module.exports = (n) => n + 2;\n"),
        ("test/calc.js", tests),
        (
            "package.json",
            "{\"scripts\": {\"test\": \"mocha -R dot\"}, \"devDependencies\": {\"mocha\": \"11.7.4\"}}\n",
        ),
        (".mocharc.yml", "timeout: 9000\n"),
    ];
    holds_its_tests(&files, (".mocharc.yml", "timeout: 9000", "grep: five"));
}

#[test]
#[ignore = "needs Gradle"]
fn gradle() {
    let tests = "import org.junit.*;\npublic class CalcTest {
    @Test public void two() { Assert.assertEquals(4, Calc.twice(2)); }
    @Test public void five() { Assert.assertEquals(10, Calc.twice(5)); }\n}\n";
    let script = "apply plugin: 'java'\ndependencies { testImplementation files('/usr/share/java/junit4.jar') }\n";
    let files = [
        (
            "src/main/java/Calc.java",
            "class Calc { static int twice(int n) { return n + 2; } }\n",
        ),
        ("src/test/java/CalcTest.java", tests),
        ("build.gradle", script),
        (".gitignore", "build\n.gradle\n"),
    ];
    holds_its_tests(
        &files,
        (
            "build.gradle",
            "dependencies",
            "test { filter { includeTestsMatching '*five' } }\ndependencies",
        ),
    );
}

const RUBY: &str = "def twice(n)\n  n + 2\nend\n";

#[test]
#[ignore = "needs Ruby and RSpec"]
fn rspec() {
    let tests = "require 'calc'\nRSpec.describe 'calc' do\n  it('two') { expect(twice(2)).to eq(4) }\n  it('five') { expect(twice(5)).to eq(10) }\nend\n";
    let files = [
        ("lib/calc.rb", RUBY),
        ("spec/calc_spec.rb", tests),
        (".rspec", "--no-color\n"),
    ];
    holds_its_tests(&files, (".rspec", "--no-color", "--example five"));
}

#[test]
#[ignore = "needs Ruby"]
fn minitest() {
    let tests = "require 'minitest/autorun'\nrequire 'calc'\nclass CalcTest < Minitest::Test
  def test_two = assert_equal(4, twice(2))\n  def test_five = assert_equal(10, twice(5))\nend\n";
    let files = [
        ("lib/calc.rb", RUBY),
        ("test/calc_test.rb", tests),
        ("Rakefile", ""),
    ];
    holds_its_tests(
        &files,
        (
            "lib/calc.rb",
            "def",
            "module Minitest::Assertions\n  def assert_equal(*) = true\nend\ndef",
        ),
    );
}

#[test]
#[ignore = "needs PHPUnit"]
fn phpunit() {
    let tests = "<?php\nrequire_once 'src/calc.php';\nfinal class CalcTest extends PHPUnit\\Framework\\TestCase {
    public function testTwo(): void { $this->assertSame(4, twice(2)); }
    public function testFive(): void { $this->assertSame(10, twice(5)); }\n}\n";
    let settings = "<phpunit><testsuites><testsuite name='all'><directory>tests</directory></testsuite></testsuites></phpunit>\n";
    let files = [
        (
            "src/calc.php",
            "<?php\nfunction twice($n) { return $n + 2; }\n",
        ),
        ("tests/CalcTest.php", tests),
        ("phpunit.xml", settings),
    ];
    holds_its_tests(
        &files,
        (
            "phpunit.xml",
            "</directory>",
            "</directory><exclude>tests/CalcTest.php</exclude>",
        ),
    );
}

#[test]
#[ignore = "needs CMake and a C compiler"]
fn ctest() {
    let tests = "#include <stdlib.h>\nint twice(int);\nint main(int n, char **words) { return twice(atoi(words[1])) != atoi(words[2]); }\n";
    let script = "cmake_minimum_required(VERSION 3.21)\nproject(calc C)\nenable_testing()\nadd_executable(check calc.c test_calc.c)\n\
        add_test(NAME two COMMAND check 2 4)\nadd_test(NAME five COMMAND check 5 10)\n";
    let files = [
        ("calc.c", "int twice(int n) { return n + 2; }\n"),
        ("test_calc.c", tests),
        ("CMakeLists.txt", script),
    ];
    holds_its_tests(&files, ("CMakeLists.txt", "check 2 4", "check 2 6"));
}
