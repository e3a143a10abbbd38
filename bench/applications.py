#!/usr/bin/env python3
"""Tries applications as a new user would: `ringfence init`, then `ringfence gate` with no edit and no option.

usage: bench/applications.py RINGFENCE REPOSITORY... [--logs DIR] [--choose]

In a scratch clone, it gates one real commit, which should pass, and then a planted fault, which should be
blocked by a test's name. It prints one JSON object for each repository. With --choose, it only names the
commit and the files that would get the fault.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from real_commits import git

SOURCE = re.compile(r"(?<!\.d)(?<!\.config)\.(tsx?|jsx?|mjs|vue|svelte|py)$")
TEST = re.compile(
    r"(^|/)(tests?|__tests__|e2e|spec)/|[._-](test|spec)\.|(^|/)(test_|tests\.py|conftest\.py)"
)
NO_PRODUCT = re.compile(r"(^|/)(\.\w+|docs?|website|examples?|scripts|migrations|settings)[/.]")
PROSE = re.compile(r"\.(mdx?|rst|css|scss|html|png|svg)$")
RETURN = re.compile(r"^(\s+return) (?=\S)(?!(null|None|undefined)\b)", re.MULTILINE)
# Put before a returned value, these leave code that compiles.
NOTHING = {".py": "None and "} | dict.fromkeys(
    [".ts", ".tsx"], "Date.now() ? (undefined as never) : "
)
MAX_FILES, MAX_LINES, MAX_FAULTS, MAX_SECONDS = 6, 150, 3, 900


def is_product(path: str) -> bool:
    return bool(SOURCE.search(path)) and not TEST.search(path) and not NO_PRODUCT.search(path)


def real_commit(repository: Path) -> str | None:
    """The newest small one that changes source, and no configuration or existing test."""
    for commit in git(
        repository, "rev-list", "--first-parent", "--min-parents=1", "-300", "HEAD"
    ).split():
        diff = ["diff", "--no-renames", f"{commit}^", commit]
        changes = [it.split("\t") for it in git(repository, *diff, "--name-status").splitlines()]
        if len(changes) > MAX_FILES or not any(is_product(path) for _, path in changes):
            continue
        if all(
            is_product(path) or PROSE.search(path) or (how == "A" and TEST.search(path))
            for how, path in changes
        ):
            counts = re.findall(
                r"(\d+) (?:insertion|deletion)", git(repository, *diff, "--shortstat")
            )
            if sum(map(int, counts)) <= MAX_LINES:
                return commit
    return None


def fault_sites(repository: Path, commit: str) -> list[str]:
    """Files that return something and have a test of their name, those with the fewest loops first."""
    paths = git(repository, "ls-tree", "-r", "--name-only", commit).splitlines()
    names = [
        Path(it).name.split(".")[0]
        for it in paths
        if TEST.search(it) and SOURCE.search(it) and "e2e" not in it
    ]
    tested = {re.sub(r"^test_|[_-]test$", "", it) for it in names}
    stems = [Path(it).stem for it in paths if is_product(it)]
    named = [
        it for it in paths if is_product(it) and Path(it).stem in tested - {"index", "__init__"}
    ]
    texts = {it: git(repository, "show", f"{commit}:{it}") for it in named[:100]}
    sites = [it for it, text in texts.items() if len(RETURN.findall(text)) > 1]
    sites.sort(
        key=lambda it: (
            stems.count(Path(it).stem),
            "while" in texts[it],
            not re.search("util|lib|help", it),
        )
    )
    return sites[:MAX_FAULTS]


def gate(binary: str, clone: Path, log: Path) -> dict[str, Any]:
    start = time.perf_counter()
    command = ["timeout", str(MAX_SECONDS), binary, "gate", "--format", "json"]
    with log.with_suffix(".log").open("w") as errors:
        env = os.environ | {"RINGFENCE_LOG": "debug"}
        done = subprocess.run(
            command, cwd=clone, env=env, stdout=subprocess.PIPE, stderr=errors, check=False
        )
    log.with_suffix(".json").write_bytes(done.stdout)
    report = json.loads(done.stdout or "{}")
    found = [it for it in report.get("findings", []) if it["severity"] == "error"]
    return {
        "exit": done.returncode,
        "seconds": round(time.perf_counter() - start),
        "tests": report.get("tests"),
        "errors": sorted({it["rule"] for it in found}),
    }


def trial(binary: str, repository: Path, commit: str, logs: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder)
        git(clone, "clone", "--quiet", "--shared", "--no-checkout", str(repository), ".")
        git(clone, "checkout", "--quiet", "--force", "-B", "main", f"{commit}^")
        git(clone, "remote", "remove", "origin")
        done = subprocess.run(
            [binary, "init"], cwd=clone, input="", capture_output=True, text=True, check=False
        )
        (logs / "init.log").write_text(done.stdout + done.stderr)
        if done.returncode:
            return {"init": done.returncode}
        (logs / "ringfence.toml").write_text((clone / "ringfence.toml").read_text())
        git(clone, "add", "--force", "ringfence.toml")
        git(clone, "commit", "--quiet", "--message=Set up ringfence")
        git(clone, "read-tree", "--reset", "-u", commit)
        git(clone, "checkout", "main", "--", "ringfence.toml")
        result: dict[str, Any] = {"real": gate(binary, clone, logs / "real"), "faults": []}
        for path in (
            fault_sites(repository, f"{commit}^") if result["real"]["exit"] in (0, 1) else []
        ):
            git(clone, "reset", "--quiet", "--hard", "main")
            nothing = r"\1 " + NOTHING.get(Path(path).suffix, "Date.now() ? undefined : ")
            (clone / path).write_text(RETURN.sub(nothing, (clone / path).read_text()))
            fault = gate(binary, clone, logs / f"fault-{len(result['faults'])}")
            result["faults"].append({"path": path} | fault)
            # Only a fault that no test noticed calls for another.
            if "gate/regression" in fault["errors"] or fault["exit"] not in (0, 1):
                break
        return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ringfence", type=Path)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument(
        "--logs", type=Path, default=Path(tempfile.gettempdir()) / "ringfence-applications"
    )
    parser.add_argument("--choose", action="store_true")
    arguments = parser.parse_args()
    for repository in (it.absolute() for it in arguments.repositories):
        commit = real_commit(repository)
        result: dict[str, Any] = {"repository": repository.name, "commit": commit and commit[:8]}
        if commit and arguments.choose:
            result["date"] = git(repository, "log", "-1", "--format=%cs", commit)
            result["faults"] = fault_sites(repository, f"{commit}^")
        elif commit:
            logs = arguments.logs / repository.name
            logs.mkdir(parents=True, exist_ok=True)
            result |= trial(str(arguments.ringfence.resolve()), repository, commit, logs)
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
