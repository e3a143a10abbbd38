#!/usr/bin/env python3
"""Counts the real commits to which a check of changes gives an error or a warning.

usage: bench/false_blocks.py RINGFENCE REPOSITORY[@REVISION]... [--commits N] [--check gaps]

Each of a repository's latest N commits that are no merges is gated against its parent, in a
temporary clone. The commits were accepted by their projects, so every error is a false block.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

CHECKS = {"text", "files", "syntax", "secrets", "references", "tamper", "gaps"}


def git(folder: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", folder, *arguments], text=True).strip()


def replay(ringfence: Path, source: str, count: int, check: str, work: Path) -> Iterator[set[str]]:
    """For each commit, the severities of the check's findings, which are printed too."""
    address, _, revision = source.partition("@")
    clone, config = work / "clone", work / "rules.toml"
    config.write_text("".join(f"checks.{name}.enabled = false\n" for name in CHECKS - {check}))
    git(Path.cwd(), "clone", "--quiet", "--shared", "--no-checkout", address, str(clone))
    single_parent = ("--min-parents=1", "--max-parents=1")
    for commit in git(clone, "rev-list", *single_parent, f"-{count}", revision or "HEAD").split():
        git(clone, "checkout", "--quiet", "--force", commit)
        gate = subprocess.run(
            [ringfence, "gate", "--base", f"{commit}^", "--config", config, "--format", "json"],
            cwd=clone,
            env=os.environ | {"RINGFENCE_HOME": str(work / "home")},
            capture_output=True,
            check=False,
        )
        if not gate.stdout:
            raise SystemExit(gate.stderr.decode())
        report = json.loads(gate.stdout)
        verdicts = [ran["verdict"] for ran in report["checks"] if ran["id"] == check]
        findings = [found for found in report["findings"] if found["rule"].startswith(f"{check}/")]
        for found in findings:
            place = f"{commit[:9]} {found['path']}:{found.get('line', 1)}"
            print(f"  {place} {found['severity']} {found['rule']}: {found['message']}")
        yield {found["severity"] for found in findings} | set(verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ringfence", type=lambda path: Path(path).resolve())
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--check", default="tamper")
    options = parser.parse_args()
    for source in options.repositories:
        tally: Counter[str] = Counter()
        with tempfile.TemporaryDirectory() as work:
            for outcome in replay(
                options.ringfence, source, options.commits, options.check, Path(work)
            ):
                tally.update(outcome | {"commits"})
        columns = ("commits", "error", "inconclusive", "warning")
        print(source, *(f"{name}: {tally[name]}" for name in columns), sep="  ", flush=True)


if __name__ == "__main__":
    main()
