"""What the gateway adds to an outside agent's call, and how the journal grows with a conversation.

python3 bench/gateway.py target/release/ringfence

The file is also the agent: `ringfence run` starts it in the jail, as `gateway.py agent TASK`.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

CALLS = 200
LINE = '    print("a line of code", number)\n'
CONFIG = """
[commands.test]
run = "true"
[models.bench]
provider = "openai-chat"
model = "bench"
base-url = "{url}"
key-env = "BENCH_KEY"
price = {{ input = 0, output = 0 }}
[roles.worker]
agent = "command"
model = "bench"
command = "python3 gateway.py agent {task}"
[mandate]
fix-rounds = 0
"""


class Model(BaseHTTPRequestHandler):
    """Answers at once, with the time at which it sends each of its two events."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")
        self.event({"choices": [{"delta": {"content": "a"}}]})
        usage = {"prompt_tokens": 9, "completion_tokens": 1}
        self.event({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": usage})
        self.wfile.write(b"0\r\n\r\n")

    def event(self, chunk: dict[str, Any]) -> None:
        data = f"data: {json.dumps(chunk | {'sent': time.time()})}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def call(connection: HTTPConnection, turns: int) -> tuple[float, float]:
    """Milliseconds for a whole call of about 1 KB a turn, and for its first event to arrive."""
    # No two turns and no two requests are alike, so the journal gets nothing for free.
    texts = [f"{turn}\n{LINE * 25}" for turn in range(turns)] + [str(time.time())]
    messages = [{"role": "user", "content": text} for text in texts]
    body = json.dumps({"stream": True, "messages": messages}).encode()
    began = time.time()
    connection.request("POST", "/chat/completions", body)
    response = connection.getresponse()
    first, arrived = response.readline(), time.time()
    response.read()
    sent = json.loads(first.removeprefix(b"data: "))["sent"]
    return (time.time() - began) * 1000, (arrived - sent) * 1000


def work(url: str, task: str) -> list[float]:
    """Makes 100 KB calls, or holds a conversation of `task` turns. Returns the medians."""
    connection = HTTPConnection(url.removeprefix("http://"))
    sizes = [100] * CALLS if task == "latency" else range(1, int(task) + 1)
    times = [call(connection, turns) for turns in sizes]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def run(binary: Path, url: str, task: str) -> tuple[list[float], int]:
    """Has the agent do the task through the gateway. Returns its medians and the journal's bytes."""
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        repo.mkdir()
        shutil.copy(__file__, repo / "gateway.py")
        (repo / "ringfence.toml").write_text(CONFIG.format(url=url, task=task))
        git = [
            "git",
            "-C",
            str(repo),
            "-c",
            "user.name=Bench",
            "-c",
            "user.email=b@example.com",
        ]
        for words in ("init -q", "add .", "commit -q --no-gpg-sign -m Start"):
            subprocess.run(git + words.split(), check=True)
        env = os.environ | {
            "RINGFENCE_HOME": f"{folder}/home",
            "BENCH_KEY": os.urandom(24).hex(),
        }
        trust = [str(binary), "trust", "key", "BENCH_KEY"]
        subprocess.run(trust, cwd=repo, env=env, capture_output=True, check=True)
        order = [
            str(binary),
            "run",
            "--request",
            "Measure",
            "--kind",
            "patch",
            "--format",
            "json",
        ]
        ended = subprocess.run(order, cwd=repo, env=env, capture_output=True, check=False)
        if ended.returncode != 0:
            sys.exit(ended.stderr.decode())
        commit = json.loads(ended.stdout)["commit"]
        medians = json.loads(subprocess.check_output([*git, "show", f"{commit}:medians.json"]))
        return medians, sum(file.stat().st_size for file in repo.glob(".git/ringfence/journal*"))


def main(binary: Path) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    direct, (through, _) = work(url, "latency"), run(binary, url, "latency")
    for what, before, after in zip(("100 KB call", "first event"), direct, through, strict=True):
        print(f"{what}: {before:.2f} ms direct, {after:.2f} ms through the gateway")
    for turns in (250, 500):
        print(f"journal after {turns} turns: {run(binary, url, str(turns))[1] / 1e6:.2f} MB")


if __name__ == "__main__":
    if sys.argv[1] == "agent":
        found = work(os.environ["RINGFENCE_MODEL_URL"], sys.argv[2])
        Path("medians.json").write_text(json.dumps(found) + "\n")
    else:
        main(Path(sys.argv[1]).resolve())
