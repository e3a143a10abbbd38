#!/usr/bin/env python3
"""Time many orders at once, stopping one, and listing and reporting many runs, and print a Markdown table."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

CONFIG = r"""
[commands.test]
run = '''exec >$RINGFENCE_OUT/j.xml; status=0; echo '<testsuite>'
for test in tests/*.t; do
    failure=; read -r file <$test; test -e "$file" || failure='<failure/>' status=1
    echo "<testcase classname='a' name='$file'>$failure</testcase>"
done
echo '</testsuite>'; exit $status'''
reports = { junit = "j.xml" }

[roles.worker]
agent = "command"
command = '''set -- $(sed -n 's/^Make //p' $RINGFENCE_PROMPT)
sleep $2; echo made >$1; echo $1 >tests/$1.t'''
"""
ORDERS, JOBS, WAIT_SECONDS = 50, 10, 2


class Project:
    """A small repository whose worker waits, and then adds a file with its test."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder, self.tree = binary.resolve(), folder, folder / "tree"
        self.env = os.environ | {"RINGFENCE_HOME": str(folder / "home")}
        (self.tree / "tests").mkdir(parents=True)
        (self.tree / "tests/config.t").write_text("ringfence.toml\n")
        (self.tree / "ringfence.toml").write_text(CONFIG)
        git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@localhost"]
        for words in (["init"], ["add", "."], ["commit", "--message=Start"]):
            subprocess.run(git + words, cwd=self.tree, check=True, capture_output=True)

    def orders(self, name: str, count: int, wait: int) -> str:
        """Write a folder of orders."""
        folder = self.folder / name
        folder.mkdir()
        for number in range(count):
            (folder / f"{name}{number}.md").write_text(f"Make {name}{number} {wait}\n")
        return str(folder)

    def start(self, *words: str) -> subprocess.Popen[bytes]:
        """Start ringfence, with its output thrown away."""
        quiet = subprocess.DEVNULL
        command = [str(self.binary), *words]
        return subprocess.Popen(command, cwd=self.tree, env=self.env, stdout=quiet, stderr=quiet)

    def measure(self, *words: str) -> tuple[float, float]:
        """Return the seconds that a command takes, and its most megabytes resident."""
        began = time.perf_counter()
        _, status, usage = os.wait4(self.start(*words).pid, 0)
        if status:
            raise SystemExit(f"`ringfence {words[0]}` failed")
        return time.perf_counter() - began, usage.ru_maxrss / 1024


def stop_seconds(project: Project, command: str) -> float:
    """Time `pause` or `revoke` of a run whose worker is busy, until its process has released the order."""
    host = project.start("run", project.orders(command, 1, 600))
    time.sleep(2)
    seconds, _ = project.measure(command, f"{command}0")
    host.wait()
    return seconds


def report_seconds(binary: Path, folder: Path, orders: int) -> float:
    """Time `report` of this many orders, which were run and gated together."""
    project = Project(binary, folder)
    project.measure("run", project.orders("r", orders, 0), "--jobs=2")
    return statistics.median(project.measure("report")[0] for _ in range(5))


def main() -> None:
    """Run the orders, and then enough more to fill the journal."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--stored", type=int, default=1000, help="runs for `status` to list")
    args = parser.parse_args()
    print("| work | result |\n|---|---|")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        project = Project(args.binary, Path(scratch))
        backlog = project.orders("a", ORDERS, WAIT_SECONDS)
        seconds, memory = project.measure("run", backlog, f"--jobs={JOBS}")
        ratio = seconds / (ORDERS / JOBS * WAIT_SECONDS)
        print(f"| {ORDERS} orders | {seconds:.1f} s, {ratio:.2f}x the ideal; {memory:.0f} MB |")
        for command in ("pause", "revoke"):
            print(f"| `{command}` | {1000 * stop_seconds(project, command):.0f} ms |")
        for batch in range(1, args.stored // ORDERS):
            project.measure("run", project.orders(f"b{batch}-", ORDERS, 0), "--jobs=2")
        for orders in (20, 200):
            seconds = report_seconds(args.binary, Path(scratch) / f"report{orders}", orders)
            print(f"| `report` of {orders} orders | {1000 * seconds:.0f} ms |")
        for form in ("text", "json"):
            times = [project.measure("status", f"--format={form}")[0] for _ in range(9)]
            print(f"| `status`, {form} | {1000 * statistics.median(times):.0f} ms |")


if __name__ == "__main__":
    main()
