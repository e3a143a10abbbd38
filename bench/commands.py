#!/usr/bin/env python3
"""Time each command on each checkout, beside its peer if it has one, and print a Markdown table.

The steps follow each other in one clone, as a user's would. The worker and the test command do next
to nothing, and the model and the registry are on loopback. prek, ssh-keygen, docker-registry and
cargo must be at hand.
"""

import argparse
import os
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import ThreadingHTTPServer
from itertools import takewhile
from pathlib import Path

from gateway import Model

CONFIG = r"""
[commands.test]
run = '''failure=$(test -e done.txt || echo '<failure/>')
echo "<testsuite><testcase name='ok'/><testcase classname='a' name='b'>$failure</testcase>
    $(cat tests/held.xml 2>/dev/null)</testsuite>" >$RINGFENCE_OUT/j.xml
test -z "$failure"'''
reports = { junit = "j.xml" }

[roles.worker]
agent = "command"
command = '''echo $RINGFENCE_ROUND >done.txt
echo '{"assumptions": [{"class": "naming", "chosen": "done.txt"}]}' >$RINGFENCE_OUT/answer.json'''
"""
PLANNER = """
[roles.planner]
agent = "command"
command = '''echo '{"milestones": [{"title": "Finish", "criteria":
    [{"text": "The file done.txt is there", "proves": ["a::b"]}]}]}' >$RINGFENCE_OUT/answer.json'''
"""
DRIVEN = """
[roles.worker]
model = "bench"
[models.bench]
provider = "openai-chat"
model = "bench"
base-url = "http://127.0.0.1:{port}"
"""
# Beside the clone.
FILES = {
    "work.md": "Finish.\n",
    "other.md": "Finish too.\n",
    "task.md": "---\nheld-out: held-out\n---\nFinish.\n",
    "held-out/tests/held.xml": "<testcase classname='held' name='c'/>",
    "drive.jsonl": '{"task": "Finish."}\n',
    "quick.toml": CONFIG,
    "same.toml": CONFIG,
    "slow.toml": CONFIG.replace("echo $RINGFENCE_ROUND", "sleep 60; echo"),
    "planner.toml": CONFIG + PLANNER,
}
PREK = Path(__file__).resolve().with_name("prek.yaml")
BUSY = "ringfence run ../other.md --config ../slow.toml --detach && sleep 2"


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
    Step("plan ../other.md --config ../planner.toml"),
    Step("pause other", before=BUSY, repeats=False),
    Step("revoke other", before=BUSY, repeats=False),
    Step(
        "eval ../task.md --config ../quick.toml --config ../same.toml --out ../eval", repeats=False
    ),
    Step("drive --config ../driven.toml <../drive.jsonl"),
    Step("key"),
    Step("plugin new ../new", "cargo new ../peer", repeats=False),
    Step("plugin build ../new", before="ringfence plugin build ../new"),
    Step("plugin test ../new"),
    Step("plugin inspect ../new/new.wasm"),
    Step("bundle pack ../new/new.wasm --name a --version 1 -o ../a.rfb", "tar cz ../new/new.wasm"),
    Step("bundle sign ../a.rfb --key ../key", "ssh-keygen -Y sign -f ../key -n a <../a.rfb"),
    Step("trust signer ../key.pub"),
    Step("bundle verify ../a.rfb"),
    Step("bundle push ../a.rfb $REGISTRY/a:1"),
    Step("bundle add $REGISTRY/a:1", repeats=False),
    Step("bundle update"),
    Step("bundle fetch"),
    Step("bundle vendor"),
    Step("bundle remove a", repeats=False),
    Step("gc", "rm -r ../copy", before="cp -a .git/ringfence/workspaces ../copy", repeats=False),
    Step("demo"),
    Step("completions bash", "prek util generate-shell-completion bash"),
]


@contextmanager
def registry(folder: Path) -> Iterator[str]:
    """Serve an empty OCI registry, and yield its host."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    settings = folder / "registry.yml"
    settings.write_text(f"version: 0.1\nstorage: {{inmemory: {{}}}}\nhttp: {{addr: '{host}'}}\n")
    quiet = subprocess.DEVNULL
    with subprocess.Popen(["docker-registry", "serve", settings], stdout=quiet, stderr=quiet) as it:
        try:
            yield host
        finally:
            it.kill()


def measure(binary: Path, checkout: Path, files: dict[str, str]) -> list[str]:
    """Take all the steps in a clone, and return a cell for each."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        registry(Path(scratch)) as host,
    ):
        tree = Path(scratch, "tree")
        env = os.environ | {"RINGFENCE_HOME": f"{scratch}/home", "PREK_HOME": f"{scratch}/prek"}
        env["REGISTRY"] = host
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
        Path(scratch, "held-out/tests").mkdir(parents=True)
        for name, text in files.items():
            Path(scratch, name).write_text(text)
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
    return " ".join(
        takewhile(
            lambda word: word not in {"work", "other", "a", "--config"} and "/" not in word, words
        )
    )


def main() -> None:
    """Print milliseconds, as ours / the peer's."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("checkouts", type=Path, nargs="+")
    args = parser.parse_args()
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    files = FILES | {"driven.toml": DRIVEN.format(port=model.server_port)}
    columns = [measure(args.binary, checkout, files) for checkout in args.checkouts]
    print(f"| command | peer | {' | '.join(checkout.name for checkout in args.checkouts)} |")
    print("|---" * (2 + len(columns)) + "|")
    for step, *cells in zip(STEPS, *columns, strict=True):
        peer = f"`{' '.join(step.peer.split()[:2])}`" if step.peer else ""
        print(f"| `{name_of(step.words)}` | {peer} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
