"""Usage: tidy.py BUILD. Run clang-tidy on the build's batches."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = [ROOT / name for name in ("src", "apps", "tests")]
# Compiler warnings are the build's job, and clang has its own about the standard library.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-w", "--extra-arg=-Wno-error"]


def flags_by_source(build: Path) -> dict[Path, list[str]]:
    """Each C++ unit's flags, without those of the precompiled header, which only the build's compiler can read."""
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        command = re.sub(r" (-Winvalid-pch|-include \S+cmake_pch.hxx|-o \S+|-c \S+)", "", entry["command"])
        path = Path(entry["file"])
        if "/Unity/" in str(path) or (path.suffix == ".cpp" and any(map(path.is_relative_to, FOLDERS))):
            units[path] = shlex.split(command)
    return units


def members_of(unit: Path) -> list[Path]:
    return [*map(Path, re.findall(r'#include "(.*)"', unit.read_text()))] if "Unity" in unit.parts else [unit]


def tidy_commands(units: dict[Path, list[str]]) -> list[list[str]]:
    commands = []
    for unit, flags in sorted(units.items(), key=lambda item: -len(members_of(item[0]))):
        members = members_of(unit)
        config = next(folder for folder in members[0].parents if (folder / ".clang-tidy").exists()) / ".clang-tidy"
        commands.append([*TIDY, f"--config-file={config}", str(unit), "--", *flags[1:]])
        # This check looks only at the file that clang is given, and not at those that a batch includes.
        commands += [
            [*TIDY, "--checks=-*,misc-unused-using-decls", str(member), "--", *flags[1:]]
            for member in members
            if member != unit and re.search(r"^ *using [\w:]+::\w+;", member.read_text(), re.MULTILINE)
        ]
    return commands


def succeed(commands: list[list[str]]) -> bool:
    def run(command: list[str]) -> bool:
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout, done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all([*pool.map(run, commands)])


if __name__ == "__main__":
    sys.exit(not succeed(tidy_commands(flags_by_source(Path(sys.argv[1])))))
