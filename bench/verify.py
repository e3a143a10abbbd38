#!/usr/bin/env python3
"""Time `verify` of a range at two sizes ten times apart, and print a Markdown table.

One commit is really gated and attested. The others get copies of its statement, signed with the
same key, which takes the `cryptography` package.
"""

import argparse
import json
import os
import subprocess
import tempfile
from base64 import b64decode, b64encode
from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_ssh_private_key

CONFIG = """
[commands.test]
run = '''echo '<testsuite><testcase name="ok"/></testsuite>' >$RINGFENCE_OUT/j.xml'''
reports = { junit = "j.xml" }
"""
NOTES = "refs/notes/ringfence"
COMMITTER = "committer Bench <bench@example.com> 1700000000 +0000"


def data(text: str) -> str:
    """A block of text, as `git fast-import` takes it."""
    return f"data {len(text)}\n{text}\n"


class Project:
    """A repository whose `main` has one attested commit."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.tree = binary.resolve(), folder / "tree"
        self.env = os.environ | {"RINGFENCE_HOME": str(folder / "home")}
        self.tree.mkdir()
        (self.tree / "ringfence.toml").write_text(CONFIG)
        self.run("git", "init", "--initial-branch=main")
        for text in ("one", "two"):
            (self.tree / "note.txt").write_text(f"{text}\n")
            self.run("git", "add", ".")
            self.run("git", "-c", "user.name=B", "-c", "user.email=b@b", "commit", "-m", text)
        self.run(self.binary, "gate", "--base=HEAD~", "--attest")
        self.envelope = json.loads(self.run("git", "notes", "--ref", NOTES, "show"))
        self.key = load_ssh_private_key((folder / "home/keys/ed25519").read_bytes(), None)

    def run(self, *words: str | Path, feed: str = "") -> str:
        """Return what a command prints."""
        return subprocess.run(
            words,
            cwd=self.tree,
            env=self.env,
            input=feed,
            text=True,
            check=True,
            capture_output=True,
        ).stdout

    def note(self, commit: str, tree: str, claim: dict[str, str]) -> str:
        """The real attestation, about another commit and with these fields."""
        statement = json.loads(b64decode(self.envelope["payload"]))
        statement["subject"][0]["digest"] = {"gitCommit": commit, "gitTree": tree}
        statement["predicate"] |= claim
        payload, kind = json.dumps(statement), self.envelope["payloadType"]
        signature = self.key.sign(f"DSSEv1 {len(kind)} {kind} {len(payload)} {payload}".encode())
        signed = {
            "payload": b64encode(payload.encode()).decode(),
            "signatures": [{"sig": b64encode(signature).decode()}],
        }
        return json.dumps(self.envelope | signed)

    def branch(self, count: int, together: bool) -> str:
        """Make a branch of attested commits, as one `accept` of them all or one of each would."""
        name, start = f"b{count}-{together}", self.run("git", "rev-parse", "main").strip()
        commits = f"reset refs/heads/{name}\nfrom {start}\n" + "".join(
            f"commit refs/heads/{name}\n{COMMITTER}\n{data(name)}"
            f"M 644 inline note.txt\n{data(str(number))}"
            for number in range(count)
        )
        self.run("git", "fast-import", feed=commits)
        log = self.run("git", "log", "--format=%H %T %P", f"main..{name}").splitlines()
        notes, last_tree = f"commit {NOTES}\n{COMMITTER}\n{data(name)}", log[0].split()[1]
        for commit, tree, parent in map(str.split, log):
            claim = {"base": start if together else parent}
            if together and tree != last_tree:
                claim |= {"verdict": "inconclusive", "landed_with": last_tree}
            notes += f"N inline {commit}\n{data(self.note(commit, tree, claim))}"
        self.run("git", "fast-import", "--force", feed=notes)
        return name

    def seconds(self, branch: str) -> float:
        """The processor time that verifying a branch takes."""
        before = os.times()
        self.run(self.binary, "verify", f"main..{branch}")
        after = os.times()
        return sum(after[2:4]) - sum(before[2:4])


def main() -> None:
    """Time both shapes of history at both sizes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--commits", type=int, default=500, help="the smaller size")
    args = parser.parse_args()
    sizes = (args.commits, 10 * args.commits)
    print(f"| commits | {sizes[0]} | {sizes[1]} | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        project = Project(args.binary, Path(scratch))
        for shape, together in (("each gated alone", False), ("landed together", True)):
            small, large = (project.seconds(project.branch(size, together)) for size in sizes)
            print(f"| {shape} | {small:.2f} s | {large:.2f} s | {large / small:.1f} |")


if __name__ == "__main__":
    main()
