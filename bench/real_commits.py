#!/usr/bin/env python3
"""Gates a project's own commits as its user would: `ringfence init`, then `ringfence gate` with no option.

usage: bench/real_commits.py RINGFENCE REPOSITORY[@REV] PATH... [--count N] [--config FILE] [--commit HASH]...

It takes the latest commits on the main line that change one of the paths, oldest first, or else those
that are named. In a scratch clone, each one's parent gets the configuration that `init` writes for it,
or the given one, and the commit is judged on top of that. It prints one JSON object for each, with the
time of the whole gate, of its mutants, and of the commit's tests alone.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any


def git(folder: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@localhost"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def judge(binary: str, clone: Path, commit: str, config: Path | None) -> dict[str, Any]:
    git(clone, "checkout", "--quiet", "--force", "-B", "main", f"{commit}^")
    git(clone, "clean", "--quiet", "-dfx")
    if config:
        shutil.copy(config, clone / "ringfence.toml")
    else:
        subprocess.run([binary, "init"], cwd=clone, capture_output=True, check=True)
    git(clone, "add", "ringfence.toml")
    git(clone, "commit", "--quiet", "--message=Set up ringfence")
    git(clone, "read-tree", "--reset", "-u", commit)
    git(clone, "checkout", "main", "--", "ringfence.toml")
    start = time.perf_counter()
    command = [binary, "gate", "--format", "json"]
    env = os.environ | {"RINGFENCE_LOG": "debug"}
    done = subprocess.run(command, cwd=clone, env=env, capture_output=True, text=True, check=False)
    tests = re.findall(r"ran \S+ on the change \(([\d.]+) s\)", done.stderr)
    mutants = re.findall(r"tried mutants count=(\d+) seconds=([\d.]+)", done.stderr)
    report = json.loads(done.stdout or "{}")
    findings = [it for it in report.get("findings", []) if it["severity"] != "note"]
    return {
        "commit": git(clone, "log", "-1", "--format=%h %s", commit),
        "exit": done.returncode,
        "seconds": round(time.perf_counter() - start, 1),
        "test_seconds": sum(map(float, tests)),
        "mutants": sum(int(count) for count, _ in mutants),
        "mutant_seconds": round(sum(float(seconds) for _, seconds in mutants), 2),
        "tests": report.get("tests"),
        "proof": report.get("proof"),
        "findings": [
            f"{it['severity']} {it['rule']} {it['path']}:{it.get('line', '')}: {it['message']}"
            for it in findings
        ],
        "reasons": [it["reason"] for it in report.get("checks", []) if "reason" in it],
        "stderr": "" if report.get("tests") else done.stderr[-2000:],
    }


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("repository")
    parser.add_argument("paths", nargs="*")
    parser.add_argument("--config", type=lambda path: Path(path).resolve())
    parser.add_argument("--commit", action="append")
    parser.add_argument("--count", type=int, default=25)
    arguments = parser.parse_args()
    source, _, revision = arguments.repository.partition("@")
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "project")
        git(Path.cwd(), "clone", "--quiet", source, str(clone))
        newest = ["--first-parent", f"--max-count={arguments.count}", revision or "HEAD"]
        commits = git(clone, "rev-list", *newest, "--", *arguments.paths).split()
        git(clone, "remote", "remove", "origin")
        for commit in arguments.commit or reversed(commits):
            print(json.dumps(judge(arguments.binary, clone, commit, arguments.config)), flush=True)


if __name__ == "__main__":
    main()
