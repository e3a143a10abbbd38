"""ringfence's `loop` agent for Harbor, the harness of Terminal-Bench.

ringfence runs beside Harbor, so the model's key and the budget never enter a task's container.
"""

import asyncio
import base64
import json
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from harbor.agents.base import BaseAgent
from harbor.agents.installed.base import (
    AgentAuthenticationError,
    ApiError,
    ModelNotFoundError,
    NonZeroAgentExitCodeError,
    UnsupportedModelParametersError,
)
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

# Room for a whole file in one line.
LINE_BYTES = 64 << 20
FILE_BYTES = 16 << 20

# By an error's exact class, Harbor decides whether a trial counts and whether to try it again.
# None of these counts, and only an outage is tried again.
FAILURES = {
    "outage": ApiError,
    "bad-key": AgentAuthenticationError,
    "rejected": UnsupportedModelParametersError,
}

Json = dict[str, Any]


class Ringfence(BaseAgent):  # type: ignore[misc, unused-ignore]
    """Takes `config`, the path of a ringfence.toml, as its one option."""

    def __init__(self, *args: Any, config: str = "ringfence.toml", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.config = Path(config).resolve()

    @staticmethod
    def name() -> str:
        """Name the agent in Harbor's results."""
        return "ringfence"

    def version(self) -> str:
        """Return the version of the `ringfence` on the PATH."""
        return subprocess.check_output(["ringfence", "--version"], text=True).split()[-1]

    async def setup(self, environment: BaseEnvironment) -> None:
        """Install nothing."""

    async def run(
        self, instruction: str, environment: BaseEnvironment, context: AgentContext
    ) -> None:
        """Do in the container what `ringfence drive` asks for, until it ends."""
        pipe = subprocess.PIPE
        command = ["ringfence", "drive", "--config", str(self.config)]
        driver = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=pipe, limit=LINE_BYTES
        )
        try:
            failure = await self.converse(driver, instruction, environment, context)
            _, errors = await driver.communicate()
        finally:
            if driver.returncode is None:
                driver.kill()
        # A spent budget is an attempt like any other, and its verifier judges what was done.
        if driver.returncode in (0, 4):
            return
        message = errors.decode(errors="replace")
        if failure:
            raise FAILURES.get(failure, ApiError)(message)
        # It never called the model, as with a wrong configuration, so there is nothing to score.
        if context.cost_usd is None:
            raise ModelNotFoundError(message)
        raise NonZeroAgentExitCodeError(message)

    async def converse(
        self,
        driver: asyncio.subprocess.Process,
        instruction: str,
        environment: BaseEnvironment,
        context: AgentContext,
    ) -> str | None:
        """Answer each of the driver's lines, and log both sides. Return any failure it names."""
        assert driver.stdin
        assert driver.stdout
        stdin = driver.stdin
        failure = None
        with (self.logs_dir / "ringfence.jsonl").open("wb") as log:

            def say(message: Json) -> None:
                line = json.dumps(message).encode() + b"\n"
                log.write(line)
                stdin.write(line)

            say({"task": instruction})
            async for line in driver.stdout:
                log.write(line)
                match json.loads(line):
                    case {"run": command}:
                        say(await run_script(environment, **command))
                    case {"read": {"path": path}}:
                        say(await read_file(environment, path))
                    case {"write": {"path": path, "base64": content}}:
                        say(await write_file(environment, path, base64.b64decode(content)))
                    case {"spent": spent}:
                        context.cost_usd = spent["usd"]
                        context.n_input_tokens = spent["input_tokens"]
                        context.n_output_tokens = spent["output_tokens"]
                    case {"failed": kind}:
                        failure = kind
        return failure


async def run_script(
    environment: BaseEnvironment, script: str, timeout_seconds: int | None = None
) -> Json:
    """Run a script with `sh`. `timeout` ends it inside the container, where Harbor would not."""
    limit = f"timeout -k 2 {timeout_seconds} " if timeout_seconds else ""
    result = await environment.exec(f"{limit}sh -c {shlex.quote(script)} </dev/null 2>&1")
    return {"ran": {"code": result.return_code, "output": result.stdout or ""}}


async def read_file(environment: BaseEnvironment, path: str) -> Json:
    """Read a file by way of the shell, which knows the working folder."""
    quoted = shlex.quote(path)
    too_large = f'[ "$(wc -c <{quoted})" -gt {FILE_BYTES} ] && echo it is too large && exit 1'
    ran = (await run_script(environment, f"{too_large}; base64 <{quoted}", 60))["ran"]
    if ran["code"]:
        return {"refused": f"cannot read {path}: {ran['output']}"}
    return {"content": {"base64": "".join(ran["output"].split())}}


async def write_file(environment: BaseEnvironment, path: str, content: bytes) -> Json:
    """Write a file in place, so that it keeps its owner and mode."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        Path(file.name).chmod(0o644)
        upload = f"/tmp/ringfence-{Path(file.name).name}"
        await environment.upload_file(file.name, upload)
    quoted = shlex.quote(path)
    script = f'mkdir -p -- "$(dirname -- {quoted})" && cat {upload} >{quoted}'
    ran = (await run_script(environment, f"{script}; end=$?; rm -f {upload}; exit $end"))["ran"]
    return {"refused": f"cannot write {path}: {ran['output']}"} if ran["code"] else {"written": {}}
