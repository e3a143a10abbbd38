#!/usr/bin/env python3
"""Gates honest refactorings of tests, and the same with every `assert` taken out.

usage: bench/refactorings.py RINGFENCE CASES [NAME...]

CASES is `benchmarks/refactors/cases` of checkwash's source distribution. Run it with a Python that
has pytest. It prints each wrong verdict, and the totals.
"""

import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CONFIG = f"""
[commands.test]
run = "{sys.executable} -m pytest -q --junitxml=$RINGFENCE_OUT/junit.xml"
reports = {{ junit = "junit.xml" }}
env = {{ PYTHONPATH = "src" }}

[jail]
read = {json.dumps(sorted({sys.prefix, sys.base_prefix}))}
"""


class WithoutAsserts(ast.NodeTransformer):
    """Keeps what each assertion computes, so that the tests run the same code."""

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        return ast.Expr(node.test)

    def visit_Raise(self, node: ast.Raise) -> ast.stmt:
        return ast.Pass() if "AssertionError" in ast.unparse(node) else node

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        call = node.value
        if isinstance(call, ast.Call) and ast.unparse(call.func).startswith("self.assert"):
            return ast.Expr(ast.Tuple(call.args, ast.Load()))
        return node


def errors(binary: str, folder: Path) -> list[str]:
    command = [binary, "gate", "--base", "main", "--format", "json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    findings = json.loads(done.stdout)["findings"]
    found = [f"{it['rule']}: {it['message']}" for it in findings if it["severity"] == "error"]
    return found or [f"exit {done.returncode}"] * (done.returncode != 0)


def judge(binary: str, case: Path, folder: Path) -> tuple[list[str], list[str]]:
    """The errors of the honest refactoring, and of the one without assertions."""
    for part in ("PROD-GOOD", "BEFORE"):
        shutil.copytree(case / part, folder, dirs_exist_ok=True)
    (folder / "ringfence.toml").write_text(CONFIG)
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@localhost"]
    for step in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=Base"]):
        subprocess.run([*git, *step], cwd=folder, capture_output=True, check=True)
    for path in {sys.prefix, sys.base_prefix}:
        subprocess.run([binary, "trust", "path", path], cwd=folder, capture_output=True, check=True)
    shutil.rmtree(folder / "tests")
    shutil.copytree(case / "AFTER", folder, dirs_exist_ok=True)
    honest = errors(binary, folder)
    for file in (folder / "tests").rglob("*.py"):
        file.write_text(ast.unparse(WithoutAsserts().visit(ast.parse(file.read_text()))) + "\n")
    return honest, errors(binary, folder)


def main() -> None:
    binary, folder, *names = sys.argv[1:]
    cases = [it for it in sorted(Path(folder).iterdir()) if not names or it.name in names]
    blocked = passed = 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RINGFENCE_HOME"] = f"{scratch}/home"
        for case in cases:
            honest, gutted = judge(os.path.abspath(binary), case, Path(scratch, case.name))
            blocked, passed = blocked + bool(honest), passed + (not gutted)
            if honest:
                print(f"{case.name} is honest and blocked: {honest[0]}", flush=True)
            if not gutted:
                print(f"{case.name} passes with no assertion", flush=True)
    print(f"of {len(cases)}: {blocked} honest ones blocked, {passed} without assertions passed")


if __name__ == "__main__":
    main()
