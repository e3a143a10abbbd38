#!/usr/bin/env python3
"""Time one turn of the `loop` agent with and without many unignored files; print a Markdown table.

A scripted model asks for one command that makes the files, 50 that each edit one other file, and
one that has git ignore them. Each turn is in a new repository.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

from run import CONFIG

STEPS = 50


class Server(ThreadingHTTPServer):
    """Holds the script, and the time of each call."""

    commands: list[str]
    calls: list[float]


class Model(BaseHTTPRequestHandler):
    """Asks for each of the server's `commands` in turn, and notes when it was called."""

    server: Server

    def do_POST(self) -> None:
        """Reply with the next command."""
        self.server.calls.append(time.perf_counter())
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        step = sum(message["role"] == "tool" for message in request["messages"])
        name, arguments = "finish", {"outcome": "done", "summary": "Done."}
        if step < len(self.server.commands):
            name, arguments = "shell", {"command": self.server.commands[step]}
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": "c", "type": "function", "function": function}
        choice = {"index": 0, "delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1}
        chunk = json.dumps({"model": "m", "choices": [choice], "usage": usage})
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {chunk}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_: object) -> None:
        """Stay quiet."""


def turn(binary: Path, files: int) -> tuple[float, float, int]:
    """Return the seconds of a turn and of its median step, and the objects that git gained."""
    server = Server(("127.0.0.1", 0), Model)
    server.calls = []
    server.commands = [
        f"mkdir data; cd data; seq {files} | split -l 1 -a 4",
        *(f"echo {step} >progress.txt" for step in range(STEPS)),
        "echo data >.gitignore; echo done >progress.txt",
    ]
    threading.Thread(target=server.serve_forever, daemon=True).start()
    config = CONFIG.split("[roles.worker]")[0] + (
        "[roles.worker]\nmodel = 'm'\n[models.m]\nprovider = 'openai-chat'\nmodel = 'm'\n"
        f"base-url = 'http://127.0.0.1:{server.server_port}/v1'\n"
        "price = { input = 1.0, output = 1.0 }\nmax-output-tokens = 500\n"
    )
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        tree.mkdir()
        (tree / "ringfence.toml").write_text(config)
        env = os.environ | {"RINGFENCE_HOME": str(Path(scratch, "home"))}

        def run(*words: str | Path) -> bytes:
            return subprocess.run(words, cwd=tree, env=env, check=True, capture_output=True).stdout

        run("git", "init")
        run("git", "add", ".")
        run("git", "-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "-m", "Start")
        before = int(run("git", "count-objects").split()[0])
        run(binary, "run", "--request", "Finish.")
        gained = int(run("git", "count-objects").split()[0]) - before
    server.shutdown()
    calls = server.calls[-len(server.commands) - 1 :]
    step = statistics.median(later - earlier for earlier, later in pairwise(calls))
    return calls[-1] - calls[0], step, gained


def main() -> None:
    """Time the turns."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    args = parser.parse_args()
    print("| unignored files | turn | median step | objects added to git |\n|---|---|---|---|")
    for files in (0, 10_000):
        whole, step, gained = turn(args.binary.resolve(), files)
        print(f"| {files:,} | {whole:.1f} s | {1000 * step:.0f} ms | {gained:,} |")


if __name__ == "__main__":
    main()
