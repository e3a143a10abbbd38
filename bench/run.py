#!/usr/bin/env python3
"""Time what `ringfence run` itself adds to an agent's work, and print a Markdown table.

The checkout is cloned first. Its worker and its test command do next to nothing, so all that is
left is the host's own work: workspace, context package, commit, checks, fresh checkouts and journal.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

CONFIG = r"""
[commands.test]
run = '''failure=$(grep -qs done progress.txt || echo '<failure/>')
echo "<testsuite><testcase name='ok'/><testcase classname='a' name='b'>$failure</testcase></testsuite>" >$RINGFENCE_OUT/j.xml
test -z "$failure"'''
reports = { junit = "j.xml" }

[roles.worker]
agent = "command"
command = '''if grep -q "Finish in round $RINGFENCE_ROUND\." $RINGFENCE_PROMPT
then echo done; else echo $RINGFENCE_ROUND; fi >progress.txt'''
"""
FURTHER_ROUNDS = 3


def main() -> None:
    """Clone the checkout, and time runs of one round and of several in it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--turns", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        tree, config = Path(scratch, "tree"), Path(scratch, "ringfence.toml")
        subprocess.run(["git", "clone", "--quiet", args.checkout, tree], check=True)
        config.write_text(CONFIG)
        env = os.environ | {"RINGFENCE_HOME": str(Path(scratch, "home"))}

        def seconds(*words: str) -> float:
            start = time.perf_counter()
            command = [args.binary.resolve(), *words]
            subprocess.run(command, cwd=tree, env=env, check=True, capture_output=True)
            return time.perf_counter() - start

        def run(rounds: int) -> float:
            order = f"Finish in round {rounds}."
            return seconds("run", "--config", str(config), "--request", order)

        first = run(1)
        one = statistics.median(run(1) for _ in range(args.turns))
        many = statistics.median(run(1 + FURTHER_ROUNDS) for _ in range(args.turns))
        rows = {
            "the first run, which prepares the base": first,
            "a run of one round": one,
            "each further round": (many - one) / FURTHER_ROUNDS,
            f"`status` with {2 * args.turns + 1} runs": seconds("status"),
        }
    print("| work | time |\n|---|---|")
    for work, took in rows.items():
        print(f"| {work} | {1000 * took:.0f} ms |")


if __name__ == "__main__":
    main()
