"""An environment for Harbor that needs no Docker: a folder, with the system bound in."""

import asyncio
import shutil
import subprocess
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult

SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc"]


class Folder(BaseEnvironment):  # type: ignore[misc, unused-ignore]
    """Runs commands under bubblewrap, with no network."""

    @staticmethod
    def type() -> str:
        return "folder"

    def _validate_definition(self) -> None:
        pass

    def inside(self, path: str) -> Path:
        return Path(self.trial_paths.trial_dir, "root", path.lstrip("/"))

    async def start(self, force_build: bool) -> None:
        shutil.copytree(self.environment_dir, self.inside("/app"))
        for folder in ["/tmp", "/logs/agent", "/logs/verifier", "/logs/artifacts"]:
            self.inside(folder).mkdir(parents=True)

    async def stop(self, delete: bool) -> None:
        pass

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        shutil.copy(source_path, self.inside(target_path))

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        shutil.copytree(source_dir, self.inside(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        shutil.copy(self.inside(source_path), target_path)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        shutil.copytree(self.inside(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        words = ["bwrap", "--unshare-all", "--bind", str(self.inside("/")), "/", "--dev", "/dev"]
        for folder in SYSTEM:
            words += ["--ro-bind-try", folder, folder]
        words += ["--chdir", cwd or "/app", "bash", "-c", command]
        ran = await asyncio.to_thread(
            subprocess.run,
            words,
            env={"PATH": "/usr/bin:/bin"} | (env or {}),
            timeout=timeout_sec,
            capture_output=True,
            text=True,
        )
        return ExecResult(stdout=ran.stdout, stderr=ran.stderr, return_code=ran.returncode)
