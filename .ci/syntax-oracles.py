#!/usr/bin/env python3
"""Runs `ringfence check --only syntax` on the JSON, TOML and YAML conformance suites.

Usage: syntax-oracles.py RINGFENCE FOLDER

FOLDER holds json.tar.gz, toml.tar.gz and yaml.tar.gz, each with `valid/` and `invalid/`.
docs/accuracy.md says where the files come from.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# Invalid files that pass on purpose: too little indentation, which common parsers accept.
TOLERATED = {"invalid/9C9N.yaml", "invalid/DK95-01.yaml", "invalid/QB6E.yaml"}


def refused_files(binary: Path, repo: Path) -> set[str]:
    """Return the paths with a finding. A file that was not judged is an error."""
    done = subprocess.run(
        [binary, "check", "--only", "syntax", "--no-cache", "--format", "json"],
        cwd=repo,
        env=os.environ | {"RINGFENCE_HOME": str(repo / ".git" / "home")},
        stdout=subprocess.PIPE,
        check=False,
    )
    report = json.loads(done.stdout)
    for check in report["checks"]:
        if "reason" in check:
            sys.exit(f"not judged: {check['reason']}")
    return {finding["path"] for finding in report["findings"]}


def suite_holds(binary: Path, archive: Path) -> bool:
    """Print a suite's score and its wrong answers, and return whether it has none."""
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder)
        subprocess.run(["tar", "-xzf", archive, "--no-same-owner", "-C", repo], check=True)
        subprocess.run(["git", "init", "--quiet", repo], check=True)
        valid, invalid = (
            {f"{side}/{file.name}" for file in (repo / side).iterdir()}
            for side in ("valid", "invalid")
        )
        refused = refused_files(binary, repo)
    print(
        f"{archive.name}: accepted {len(valid - refused)} of {len(valid)} valid files,"
        f" refused {len(invalid & refused)} of {len(invalid)} invalid ones"
    )
    wrong = (valid & refused) | (invalid - refused - TOLERATED)
    for path in sorted(wrong):
        print(f"  wrong answer for {path}")
    return not wrong


def main() -> int:
    """Run the three suites and return the exit code."""
    if len(sys.argv) != 3:
        print(__doc__, file=sys.stderr)
        return 2
    binary, folder = (Path(argument).resolve() for argument in sys.argv[1:])
    held = [suite_holds(binary, folder / f"{name}.tar.gz") for name in ("json", "toml", "yaml")]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
