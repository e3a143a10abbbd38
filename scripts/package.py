#!/usr/bin/env python3
"""Make the release archive and the wheel of a Linux binary that was built on this machine.

It needs `wheel` and `objdump`.
"""

import argparse
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LICENCES = [ROOT / "LICENSE-APACHE", ROOT / "LICENSE-MIT"]
COMPLETIONS = {"bash": "ringfence.bash", "fish": "ringfence.fish", "zsh": "_ringfence"}


def output_of(*command: str | Path) -> str:
    """Run a command that must succeed."""
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def make_archive(binary: Path, version: str, scratch: Path, out: Path) -> None:
    """Pack the binary with its manual, licences and completions."""
    top = scratch / f"ringfence-{version}-{platform.machine()}-linux"
    shutil.copytree(ROOT / "docs", top / "docs")
    for file in [binary, ROOT / "README.md", ROOT / "ringfence.schema.json", *LICENCES]:
        shutil.copy(file, top)
    (top / "completions").mkdir()
    for shell, name in COMPLETIONS.items():
        (top / "completions" / name).write_text(output_of(binary, "completions", shell))
    shutil.make_archive(str(out / top.name), "gztar", scratch, top.name)


def make_wheel(binary: Path, version: str, scratch: Path, out: Path) -> None:
    """Pack the binary as a script of a package with no Python in it."""
    top, name = scratch / "wheel", f"ringfence-{version}"
    scripts, info = top / f"{name}.data/scripts", top / f"{name}.dist-info"
    for folder, files in [(scripts, [binary]), (info / "licenses", LICENCES)]:
        folder.mkdir(parents=True)
        for file in files:
            shutil.copy(file, folder)
    # The newest glibc symbol that it uses decides where pip may install it.
    glibc = max(map(int, re.findall(r"GLIBC_2\.(\d+)", output_of("objdump", "-T", binary))))
    tag = f"py3-none-manylinux_2_{glibc}_{platform.machine()}"
    (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n")
    fields = [
        "Metadata-Version: 2.4",
        "Name: ringfence",
        f"Version: {version}",
        f"Summary: {output_of(binary, '--help').splitlines()[0]}",
        "License-Expression: MIT OR Apache-2.0",
        *(f"License-File: {licence.name}" for licence in LICENCES),
        "Description-Content-Type: text/markdown",
    ]
    (info / "METADATA").write_text("\n".join(fields) + "\n\n" + (ROOT / "README.md").read_text())
    output_of("wheel", "pack", top, "--dest-dir", out)


def main() -> None:
    """Make both, and print their paths."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("out", type=Path, help="the folder to put them in")
    args = parser.parse_args()
    binary, out = args.binary.resolve(), args.out.resolve()
    version = output_of(binary, "--version").split()[-1]
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        make_archive(binary, version, Path(scratch), out)
        make_wheel(binary, version, Path(scratch), out)
    print(*sorted(out.glob(f"ringfence-{version}-*")), sep="\n")


if __name__ == "__main__":
    main()
