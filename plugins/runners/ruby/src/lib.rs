//! The runner for Ruby: RSpec and Minitest, also under Rails.

mod minitest;
mod rspec;

use ringfence_runners::junit::{self, Case};
use ringfence_runners::layout::Language;
use ringfence_runners::{
    BuiltIn, Family, appended, extension, file_name, holds_any, names_any, score,
};
use ringfence_sdk::Failure;
use ringfence_sdk::runner::{self, Claim, Outcome, Project, Test};

/// What Ruby says of a name that is not there yet.
const MISSING: [&str; 4] = ["LoadError", "NameError", "NoMethodError", "SyntaxError"];

struct Ruby;
runner::export!(BuiltIn<Ruby>);

impl Language for Ruby {
    fn is_code(path: &str) -> bool {
        extension(path) == "rb"
    }

    fn is_test(path: &str) -> bool {
        let stem = file_name(path).strip_suffix(".rb").unwrap_or_default();
        stem.ends_with("_spec")
            || stem.ends_with("_test")
            || stem.starts_with("test_") && stem != "test_helper"
    }

    fn is_config(path: &str) -> bool {
        matches!(
            file_name(path),
            ".rspec" | "Rakefile" | "spec_helper.rb" | "rails_helper.rb" | "test_helper.rb"
        ) || path.ends_with("environments/test.rb")
    }
}

impl Family for Ruby {
    fn assess(project: &Project) -> Claim {
        let command = project.command.replace('=', " ");
        let is_ruby = names_any(&command, &["ruby", "rake", "rails"]);
        let is_verbose =
            is_ruby && command.contains("test") && names_any(&command, &["-v", "--verbose"]);
        let is_json = names_any(&command, &["rspec"]) && names_any(&command, &["json"]);
        Claim {
            reads_output: is_verbose || is_json,
            ..Claim::new(score(project, &["rspec", "ruby", "rake", "rails"], |_| {
                false
            }))
        }
    }

    fn interpret(case: &Case) -> Test {
        let mut test = case.test();
        test.whole_file = case.name.is_empty();
        if case.outcome == Outcome::Crashed
            && (test.whole_file || holds_any(&test.message, &MISSING))
        {
            test.outcome = Outcome::Unbuilt;
        }
        test
    }

    fn read(reports: &[Vec<u8>], output: &[u8]) -> Result<Vec<Test>, Failure> {
        if !reports.is_empty() {
            return junit::read(reports, Self::test_of);
        }
        let output = String::from_utf8_lossy(output);
        let tests = rspec::read(&output).unwrap_or_else(|| minitest::read(&output));
        let named = |(case, name): &(Case, String)| Test {
            name: name.clone(),
            ..Self::test_of(case)
        };
        Ok(tests.map_err(Failure::Input)?.iter().map(named).collect())
    }

    fn canary(path: &str, content: &[u8], token: &str) -> Option<Vec<u8>> {
        let text = String::from_utf8_lossy(content);
        let is_rspec = text.contains("RSpec")
            || path.ends_with("_spec.rb") && !holds_any(&text, &["minitest", "must_"]);
        let tests = match is_rspec {
            true => format!(
                "RSpec.describe '{token}' do\n  it('a') {{ raise '1 != 2' }}\n  it('b') {{ expect(1).to eq(2) }}\n  \
                it('c') {{ expect {{}}.to raise_error(ArgumentError) }}\nend\n"
            ),
            false => format!(
                "class Test{token} < Minitest::Test\n  def test_a; assert false; end\n  def test_b; assert_equal 1, 2; end\n  \
                def test_c; assert_raises(ArgumentError) {{}}; end\nend\n"
            ),
        };
        Self::is_test(path).then(|| appended(content, &tests))
    }
}
