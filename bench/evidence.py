#!/usr/bin/env python3
"""Time `verify`, `replay` and the like on a run of 200 model calls, and print a Markdown table.

The `loop` agent talks to a scripted model on loopback. It reads a file of 1 KB in each call but
the last two, so its conversation grows to about 250 KB.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

CALLS = 200
CONFIG = """
[commands.test]
run = '''failure=$(grep -qs done progress.txt || echo '<failure/>')
echo "<testsuite><testcase name='ok'/><testcase classname='a' name='b'>$failure</testcase></testsuite>" >$RINGFENCE_OUT/j.xml
test -z "$failure"'''
reports = {{ junit = "j.xml" }}
[models.bench]
provider = "openai-chat"
model = "bench"
base-url = "http://127.0.0.1:{port}"
[roles.worker]
agent = "loop"
model = "bench"
"""


class Model(BaseHTTPRequestHandler):
    """Calls one tool in each reply."""

    calls = 0

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        Model.calls += 1
        tool, arguments = {
            CALLS - 1: ("write", {"path": "progress.txt", "content": "done\n"}),
            CALLS: ("finish", {"outcome": "done", "summary": "It is done."}),
        }.get(Model.calls, ("read", {"path": f"{Model.calls}.txt"}))
        function = {"name": tool, "arguments": json.dumps(arguments)}
        delta = {"tool_calls": [{"index": 0, "id": f"c{Model.calls}", "function": function}]}
        chunk = {
            "choices": [{"delta": delta, "finish_reason": "tool_calls"}],
            "usage": {"prompt_tokens": 9, "completion_tokens": 1},
        }
        self.wfile.write(
            f"HTTP/1.0 200 OK\r\n\r\ndata: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()
        )


def main() -> None:
    """Make the run, accept it, and time each command on it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--turns", type=int, default=7)
    args = parser.parse_args()
    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        tree, proof = Path(scratch, "tree"), Path(scratch, "proof.json")
        env = os.environ | {"RINGFENCE_HOME": str(Path(scratch, "home"))}

        def run(*words: str | Path) -> bytes:
            return subprocess.run(
                words, cwd=tree, env=env, check=True, stdout=subprocess.PIPE
            ).stdout

        def seconds(*words: str | Path) -> float:
            start = time.perf_counter()
            run(args.binary.resolve(), *words)
            return time.perf_counter() - start

        tree.mkdir()
        for number in range(CALLS):
            Path(tree, f"{number}.txt").write_text(f"a line of text in file {number}\n" * 38)
        Path(tree, "ringfence.toml").write_text(CONFIG.format(port=server.server_port))
        Path(tree, "work.md").write_text("# Finish the work\n")
        run("git", "init", "--quiet")
        run("git", "config", "user.name", "Bench")
        run("git", "config", "user.email", "bench@example.com")
        run("git", "add", ".")
        run("git", "commit", "--quiet", "--message=Start")
        seconds("run", "work.md")
        assert Model.calls == CALLS
        seconds("accept", "work")
        proof.write_bytes(run(args.binary.resolve(), "attest", "work"))
        commands: dict[str, list[str | Path]] = {
            "`verify FILE`": ["verify", proof],
            "`verify` of a range of one commit": ["verify", "HEAD~..HEAD"],
            "`attest`": ["attest", "work"],
            "`replay`": ["replay", "work"],
            "`export`": ["export", "work", "-o", Path(scratch, "work.tar.gz")],
        }
        print("| work | time |\n|---|---|")
        for work, words in commands.items():
            took = statistics.median(seconds(*words) for _ in range(args.turns))
            print(f"| {work} | {1000 * took:.0f} ms |")


if __name__ == "__main__":
    main()
