#!/usr/bin/env python3
"""Times `ringfence gate` on one commit against the bare test command.

usage: bench/gate.py RINGFENCE CONFIG COMMIT [--turns N]

Run it in a scratch clone in which CONFIG's `commands.test` works outside the jail: it checks out
COMMIT and its parent there. Both sides start from what was built on the parent.
"""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
import time
import tomllib
from pathlib import Path

Cost = tuple[float, float]


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: list[str], env: dict[str, str], *, must_pass: bool) -> Cost:
    """Seconds by the clock, and seconds of processor time."""
    start, used = time.perf_counter(), processor_time()
    done = subprocess.run(command, env=os.environ | env, capture_output=True, check=False)
    if must_pass and done.returncode != 0:
        raise SystemExit((done.stdout + done.stderr).decode(errors="replace"))
    return time.perf_counter() - start, processor_time() - used


def check_out(commit: str) -> None:
    subprocess.run(["git", "checkout", "--quiet", "--detach", commit], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("ringfence", "config", "commit"):
        parser.add_argument(name)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    test = tomllib.loads(Path(options.config).read_text(encoding="utf-8"))["commands"]["test"]
    parent = f"{options.commit}^"
    bare = ["sh", "-c", test["run"]]
    gate = [options.ringfence, "gate", "--base", parent, "--config", options.config]
    costs: dict[str, list[Cost]] = {"bare": [], "gate": []}
    check_out(options.commit)
    timed(gate, {}, must_pass=True)
    with tempfile.TemporaryDirectory() as out:
        env = test.get("env", {}) | {"RINGFENCE_OUT": out}
        for _ in range(options.turns):
            check_out(parent)
            timed(bare, env, must_pass=False)
            check_out(options.commit)
            costs["bare"].append(timed(bare, env, must_pass=False))
            costs["gate"].append(timed(gate, {}, must_pass=True))
    for name, turns in costs.items():
        clock, processor = (statistics.median(column) for column in zip(*turns, strict=True))
        print(f"{name}: {clock:.2f} s, and {processor:.2f} s of processor time")


if __name__ == "__main__":
    main()
