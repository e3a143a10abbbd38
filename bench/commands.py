#!/usr/bin/env python3
"""Time each command on each checkout, beside its peer if it has one, and print a Markdown table.

The steps follow each other in one clone, as a user's would. The worker and the test command do next
to nothing. prek, ssh-keygen and a component of a check must be at hand. `pause` and `revoke` are in
backlog.py, and `plugin build` is cargo's time.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

CONFIG = r"""
[commands.test]
run = '''failure=$(test -e done.txt || echo '<failure/>')
echo "<testsuite><testcase classname='a' name='b'>$failure</testcase></testsuite>" \
    >$RINGFENCE_OUT/j.xml
test -z "$failure"'''
reports = { junit = "j.xml" }

[roles.worker]
agent = "command"
command = '''echo $RINGFENCE_ROUND >done.txt
echo '{"assumptions": [{"class": "naming", "chosen": "done.txt"}]}' >$RINGFENCE_OUT/answer.json'''
"""
PREK = Path(__file__).resolve().with_name("prek.yaml")


@dataclass(frozen=True)
class Step:
    """What follows `ringfence` on a shell's line, a peer's line, and what has to come first."""

    words: str
    peer: str = ""
    before: str = ""
    repeats: bool = True
    exits: tuple[int, ...] = (0,)


STEPS = [
    Step("init --print"),
    Step("check --no-cache", f"prek run --config {PREK} --all-files", exits=(0, 1)),
    Step("check", "git status", before="git checkout .", exits=(0, 1)),
    Step("explain text/bom"),
    Step("hook install", f"prek install --config {PREK}"),
    Step("hook uninstall", "prek uninstall"),
    Step("doctor"),
    Step("gate --base HEAD", before="echo >done.txt", exits=(0, 1)),
    Step("run ../work.md", before="rm done.txt"),
    Step("resume work"),
    Step("rework work again"),
    Step("overturn work a1 Otherwise.", repeats=False),
    Step("send work hello"),
    Step("mail"),
    Step("watch --once"),
    Step("status", "git status"),
    Step("log work", "git log -20 --stat"),
    Step("report work --format html"),
    Step("stats"),
    Step("replay work"),
    Step("attest work >../proof.json"),
    Step("verify ../proof.json"),
    Step("export work -o ../run.tar.gz", "git bundle create ../run.bundle --branches ^HEAD"),
    Step("import ../run.tar.gz"),
    Step("accept work", repeats=False),
    Step("revert work", "git revert --no-edit HEAD && git reset --hard HEAD^", repeats=False),
    Step("reject work", before="ringfence run ../work.md", repeats=False),
    Step("plugin new ../new", "cargo new ../peer", repeats=False),
    Step("plugin inspect ../check.wasm"),
    Step("bundle pack ../check.wasm --name a --version 1 -o ../a.rfb", "tar cz ../check.wasm"),
    Step("bundle sign ../a.rfb --key ../key", "ssh-keygen -Y sign -f ../key -n a <../a.rfb"),
    Step("trust signer ../key.pub"),
    Step("bundle verify ../a.rfb"),
    Step("bundle add ../a.rfb", repeats=False),
    Step("gc", repeats=False),
    Step("demo"),
    Step("completions bash", "prek util generate-shell-completion bash"),
]


def measure(binary: Path, component: Path, checkout: Path) -> list[str]:
    """Take all the steps in a clone, and return a cell for each."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        tree = Path(scratch, "tree")
        env = os.environ | {"RINGFENCE_HOME": f"{scratch}/home", "PREK_HOME": f"{scratch}/prek"}
        env["PATH"] = f"{binary.resolve().parent}:{env['PATH']}"

        def milliseconds(line: str, turns: int = 1, exits: tuple[int, ...] = (0, 1)) -> float:
            times = []
            for _ in range(turns):
                began = time.perf_counter()
                ran = subprocess.run(
                    line, shell=True, cwd=tree, env=env, capture_output=True, check=False
                )
                times.append(1000 * (time.perf_counter() - began))
                if ran.returncode not in exits:
                    raise SystemExit(f"`{line}` failed:\n{ran.stderr.decode()}")
            return statistics.median(times)

        subprocess.run(["git", "clone", "--quiet", checkout, tree], check=True)
        (tree / "ringfence.toml").write_text(CONFIG)
        Path(scratch, "work.md").write_text("Finish.\n")
        Path(scratch, "check.wasm").write_bytes(component.read_bytes())
        milliseconds(
            "git switch -c bench && git config user.name Bench && git config user.email b@localhost"
            " && git add . && git commit -m Configure && ssh-keygen -t ed25519 -N '' -f ../key",
            exits=(0,),
        )
        cells = []
        for step in STEPS:
            turns = 5 if step.repeats else 1
            milliseconds(step.before or ":", exits=(0,))
            ours = milliseconds(f"ringfence {step.words}", turns, step.exits)
            peer = f" / {milliseconds(step.peer, turns):,.0f}" if step.peer else ""
            cells.append(f"{ours:,.0f}{peer}")
        return cells


def name_of(line: str) -> str:
    """Shorten a line to its command and options."""
    words = line.split()[:3]
    return " ".join(takewhile(lambda word: word != "work" and "/" not in word, words))


def main() -> None:
    """Print milliseconds, as ours / the peer's."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("component", type=Path)
    parser.add_argument("checkouts", type=Path, nargs="+")
    args = parser.parse_args()
    columns = [measure(args.binary, args.component, checkout) for checkout in args.checkouts]
    print(f"| command | peer | {' | '.join(checkout.name for checkout in args.checkouts)} |")
    print("|---" * (2 + len(columns)) + "|")
    for step, *cells in zip(STEPS, *columns, strict=True):
        peer = f"`{' '.join(step.peer.split()[:2])}`" if step.peer else ""
        print(f"| `{name_of(step.words)}` | {peer} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
