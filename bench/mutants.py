#!/usr/bin/env python3
"""Times the gate's mutants beside another tool's, on the changed lines of one commit.

usage: bench/mutants.py RINGFENCE PEER REPOSITORY COMMIT SOURCE --config FILE [--prepare COMMAND]

PEER is cargo-mutants, stryker or mutmut, and SOURCE the folder that it mutates. COMMAND runs in the
peer's clone and is not timed: it installs the peer there or warms the build. FILE is the gate's
ringfence.toml. The peers use two workers, or for cargo-mutants the warm build, as their docs advise.
"""

import argparse
import ast
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path


class Clone:
    def __init__(self, folder: Path, source: str) -> None:
        self.folder, self.source = folder, source
        self.seconds = 0.0

    def run(self, *command: str) -> str:
        return subprocess.check_output(command, cwd=self.folder, text=True)

    def timed(self, *command: str) -> None:
        """The tools also exit with an error when a mutant survives."""
        start = time.perf_counter()
        subprocess.run(command, cwd=self.folder, capture_output=True, check=False)
        self.seconds = time.perf_counter() - start

    def changed(self, suffix: str) -> Iterator[tuple[str, int, int]]:
        """Each run of changed lines, with its first and last."""
        diff = ("git", "diff", "--diff-filter=d", "HEAD^", "HEAD")
        for path in self.run(*diff, "--name-only", "--", self.source).splitlines():
            if path.endswith(suffix) and not re.search(r"\.(spec|test|bench|d)\.", path):
                hunks = self.run(*diff, "-U0", "--", path)
                for first, count in re.findall(r"(?m)^@@ \S+ \+(\d+)(?:,(\d+))? @@", hunks):
                    if count != "0":
                        yield path, int(first), int(first) + int(count or 1) - 1


def cargo_mutants(clone: Clone) -> int:
    (clone.folder / ".git/change.diff").write_text(clone.run("git", "diff", "HEAD^", "HEAD"))
    clone.timed("cargo", "mutants", "--in-place", "--in-diff", ".git/change.diff")
    outcomes = json.loads((clone.folder / "mutants.out/outcomes.json").read_text())
    return int(outcomes["caught"] + outcomes["missed"] + outcomes["timeout"])


def stryker(clone: Clone) -> int:
    ranges = ",".join(f"{path}:{first}-{last}" for path, first, last in clone.changed(".ts"))
    options = ("--testRunner=vitest", "--concurrency=2", "--reporters=json")
    clone.timed("node_modules/.bin/stryker", "run", *options, "--mutate", ranges)
    report = json.loads((clone.folder / "reports/mutation/mutation.json").read_text())
    return sum(len(file["mutants"]) for file in report["files"].values())


def mutmut(clone: Clone) -> int:
    """It takes whole functions. Its table must come last in pyproject.toml."""
    names, paths = set(), set()
    for path, first, last in clone.changed(".py"):
        module = path.removesuffix(".py").replace("/", ".").removesuffix(".__init__")
        for top in ast.parse((clone.folder / path).read_text()).body:
            prefix, nodes = "x_", [top]
            if isinstance(top, ast.ClassDef):
                prefix, nodes = f"x\u01c1{top.name}\u01c1", top.body
            for node in nodes:
                is_changed = node.lineno <= last and first <= (node.end_lineno or 0)
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and is_changed:
                    names.add(f"{module}.{prefix}{node.name}__mutmut_*")
                    paths.add(path)
    with (clone.folder / "pyproject.toml").open("a") as table:
        table.write(f"source_paths = ['{clone.source}']\nonly_mutate = {sorted(paths)}\n")
    clone.timed("mutmut", "run", "--max-children=2", *sorted(names))
    results = re.findall(r"__mutmut_\d+: (.+)", clone.run("mutmut", "results", "--all", "true"))
    return sum(result != "not checked" for result in results)


PEERS = {"cargo-mutants": cargo_mutants, "stryker": stryker, "mutmut": mutmut}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ringfence")
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("repository", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("commit")
    parser.add_argument("source")
    parser.add_argument("--config", required=True)
    parser.add_argument("--prepare", default="true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        clone = Clone(Path(work), options.source)
        clone.run("git", "clone", "--quiet", options.repository, ".")
        clone.run("git", "checkout", "--quiet", options.commit)
        clone.run("sh", "-c", options.prepare)
        theirs = PEERS[options.peer](clone)
    gate = [Path(__file__).with_name("real_commits.py"), options.ringfence, options.repository]
    chosen = ["--config", options.config, "--commit", options.commit]
    ours = json.loads(subprocess.check_output([*gate, *chosen]))
    count, seconds = ours["mutants"], ours["mutant_seconds"]
    print(
        f"{options.peer}: {theirs} in {clone.seconds:.1f} s; ringfence: {count} in {seconds:.1f} s;",
        f"{clone.seconds / seconds:.1f}x, {clone.seconds / theirs / (seconds / count):.1f}x for each",
    )


if __name__ == "__main__":
    main()
