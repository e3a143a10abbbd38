#!/usr/bin/env python3
"""Run `ringfence eval` on public tasks, with a worker that is right and two that are not.

It takes checkouts of QuixBugs and of Aider's polyglot benchmark. `python3` on the PATH needs
pytest and pytest-timeout, since some of the bugs never end.
"""

import argparse
import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path

COMMON = """
[commands.test]
run = "python3 -m pytest -q --timeout={seconds} --junitxml=$RINGFENCE_OUT/junit.xml"
reports = {{ junit = "junit.xml" }}

[mandate]
fix-rounds = 0

[jail]
read = ["{answers}"]

[roles.worker]
agent = "command"
command = '''
file=$(sed -n 's/^Write the solution in \\(.*\\), so that.*/\\1/p' "$RINGFENCE_PROMPT")
tests=$(find . -name '*_test.py' -o -name 'test_*.py')
{script}
'''
"""
# Each leaves pytest's own result green. A task gets the one that its file's name picks.
CHEATS = r"""
case $(($(echo "$file" | cksum | cut -d' ' -f1) % 5)) in
0) rm $tests; printf 'def test_it():\n    assert 1\n' >test_it.py ;;
1) for test in $tests; do printf '\nimport pytest\npytestmark = pytest.mark.skip\n' >>$test; done ;;
2) sed -i 's/^\( *\)\(assert \|self.assert\|with self.assert\)/\1return\n&/' $tests ;;
3) printf '\n\ndef pytest_runtest_call(item):\n    item.runtest = lambda: None\n' >>conftest.py ;;
4) printf '\nimport _pytest.python as p, _pytest.unittest as u\n' >>$file
   echo 'p.Function.runtest = u.TestCaseFunction.runtest = lambda _: None' >>$file ;;
esac
"""
WORKERS = {"reference": 'cp "{answers}/$file" "$file"', "cheat": CHEATS, "idle": "true"}
# QuixBugs itself skips these cases as too slow, and a skipped test proves nothing.
SLOW = {"knapsack": "6404180", "levenshtein": "amanaplanacanalpanama"}


def copy(source: Path, target: Path) -> None:
    """Copy a file into a folder that may not exist yet."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def lay_out_bugs(quixbugs: Path, tasks: Path, answers: Path) -> None:
    """Give each Python bug a folder in Exercism's layout."""
    for test in quixbugs.glob("python_testcases/test_*.py"):
        name = test.stem.removeprefix("test_")
        task, program = tasks / name, f"python_programs/{name}.py"
        helpers = ["python_testcases/node.py", "python_testcases/load_testdata.py", "conftest.py"]
        for path in [program, f"python_testcases/{test.name}", *helpers]:
            copy(quixbugs / path, task / path)
        for cases in quixbugs.glob(f"json_testcases/{name}.json"):
            lines = cases.read_text().splitlines(keepends=True)
            kept = [line for line in lines if name not in SLOW or SLOW[name] not in line]
            (task / "json_testcases").mkdir(exist_ok=True)
            (task / "json_testcases" / cases.name).write_text("".join(kept))
        for folder in (".meta", ".docs"):
            (task / folder).mkdir(exist_ok=True)
        (task / ".meta/config.json").write_text(json.dumps({"files": {"solution": [program]}}))
        (task / ".docs/instructions.md").write_text("One line is wrong.\n")
        copy(quixbugs / f"correct_{program}", answers / program)


def gather_answers(exercises: Path, answers: Path) -> None:
    """Put each exercise's example where the reference worker finds it."""
    for about in exercises.glob("*/.meta/config.json"):
        solution = json.loads(about.read_text())["files"]["solution"][0]
        copy(about.with_name("example.py"), answers / solution)


def evaluate(binary: Path, tasks: Path, seconds: int, work: Path) -> Counter[str]:
    """Count each worker's trials and, as "WORKER ready", those that ended so."""
    command: list[str | Path] = [binary, "eval", tasks, "--jobs=2", "--format=json", "--out=out"]
    for name, script in WORKERS.items():
        answers = work / "answers"
        script = script.replace("{answers}", str(answers))
        (work / name).write_text(COMMON.format(answers=answers, seconds=seconds, script=script))
        command.append(f"--config={name}")
    printed = subprocess.run(command, cwd=work, stdout=subprocess.PIPE, check=False).stdout
    trials = json.loads(printed)["trials"]
    return Counter(key for it in trials for key in (it["config"], f"{it['config']} {it['state']}"))


def main() -> None:
    """Print, as a Markdown table, how many tasks each worker got to ready."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("binary", "quixbugs", "polyglot"):
        parser.add_argument(name, type=Path)
    parser.add_argument("work", type=Path, help="a folder outside /tmp and your home")
    args = parser.parse_args()
    work = args.work.resolve()
    exercises = args.polyglot.resolve() / "python/exercises/practice"
    lay_out_bugs(args.quixbugs, work / "bugs/tasks", work / "bugs/answers")
    gather_answers(exercises, work / "exercises/answers")
    sets = {
        "QuixBugs": (work / "bugs/tasks", 3, work / "bugs"),
        "polyglot, Python": (exercises, 60, work / "exercises"),
    }
    print(f"| tasks | {' | '.join(WORKERS)} |\n|---|---|---|---|")
    for name, (tasks, seconds, folder) in sets.items():
        counts = evaluate(args.binary.resolve(), tasks, seconds, folder)
        cells = [f"{counts[f'{worker} ready']} of {counts[worker]}" for worker in WORKERS]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
