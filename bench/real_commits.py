#!/usr/bin/env python3
"""Gates a project's own commits as its user would: `ringfence init`, then `ringfence gate` with no option.

usage: bench/real_commits.py RINGFENCE REPOSITORY[@REV] PATH... [--count N]

It takes the latest commits on the main line that change one of the paths, oldest first. In a scratch
clone, each one's parent gets the configuration that `init` writes for it, and the commit is judged
on top of that. It prints one JSON object for each.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any


def git(folder: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@localhost"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def judge(binary: str, clone: Path, commit: str) -> dict[str, Any]:
    git(clone, "checkout", "--quiet", "--force", "-B", "main", f"{commit}^")
    git(clone, "clean", "--quiet", "-dfx")
    subprocess.run([binary, "init"], cwd=clone, capture_output=True, check=True)
    git(clone, "add", "ringfence.toml")
    git(clone, "commit", "--quiet", "--message=Set up ringfence")
    git(clone, "read-tree", "--reset", "-u", commit)
    git(clone, "checkout", "main", "--", "ringfence.toml")
    start = time.perf_counter()
    command = [binary, "gate", "--format", "json"]
    done = subprocess.run(command, cwd=clone, capture_output=True, text=True, check=False)
    report = json.loads(done.stdout or "{}")
    findings = [it for it in report.get("findings", []) if it["severity"] != "note"]
    return {
        "commit": git(clone, "log", "-1", "--format=%h %s", commit),
        "exit": done.returncode,
        "seconds": round(time.perf_counter() - start, 1),
        "tests": report.get("tests"),
        "findings": [
            f"{it['severity']} {it['rule']} {it['path']}: {it['message']}" for it in findings
        ],
        "reasons": [it["reason"] for it in report.get("checks", []) if "reason" in it],
        "stderr": "" if report.get("tests") else done.stderr[-2000:],
    }


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("repository")
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--count", type=int, default=25)
    arguments = parser.parse_args()
    source, _, revision = arguments.repository.partition("@")
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "project")
        git(Path.cwd(), "clone", "--quiet", source, str(clone))
        newest = ["--first-parent", f"--max-count={arguments.count}", revision or "HEAD"]
        commits = git(clone, "rev-list", *newest, "--", *arguments.paths).split()
        git(clone, "remote", "remove", "origin")
        for commit in reversed(commits):
            print(json.dumps(judge(arguments.binary, clone, commit)), flush=True)


if __name__ == "__main__":
    main()
