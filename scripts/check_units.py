"""Usage: check_units.py BUILD. Run clang-tidy on the build's batches, and check that each header compiles by itself."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = [ROOT / name for name in ("src", "apps", "tests")]
# Compiler warnings are the build's job, and clang has its own about the standard library.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-w", "--extra-arg=-Wno-error"]
MOST_PRECOMPILED = 6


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


@cache
def library_headers(header: Path) -> frozenset[str]:
    """Those of the standard library that it includes, itself or through the project's."""
    text = header.read_text()
    own = (folder / name for name in re.findall(r'^#include "(.*)"', text, re.MULTILINE) for folder in FOLDERS)
    inherited = (library_headers(path) for path in own if path.exists())
    return frozenset(re.findall(r"^#include <(\w+)>", text, re.MULTILINE)).union(*inherited)


def header_commands(units: dict[Path, list[str]], work: Path) -> tuple[list[list[str]], list[list[str]]]:
    """The commands that precompile, and those that then check. A header gets only what it includes anyway."""
    compiler = next(iter(units.values()))[0]
    folders = {
        word for flags in units.values() for at, flag in enumerate(flags) for word in include_of(flags, at, flag)
    }
    check = [compiler, "-std=c++20", "-w", *sorted(f"-I{folder}" for folder in folders)]
    # Highway includes an -inl.hpp file once per instruction set.
    headers = [path for folder in FOLDERS for path in folder.rglob("*.hpp") if not path.name.endswith("-inl.hpp")]
    shares = {header: frozenset[str]() for header in headers}
    precompiling = []
    files: dict[frozenset[str], list[str]] = {frozenset(): []}
    for number in range(MOST_PRECOMPILED):
        savings: Counter[frozenset[str]] = Counter()
        for names in {*map(library_headers, headers)}:
            savings[names] = sum(max(len(names) - len(shares[h]), 0) for h in headers if names <= library_headers(h))
        best = max(savings, key=lambda names: (savings[names], sorted(names)))
        shares |= {h: best for h in headers if best <= library_headers(h) and len(best) > len(shares[h])}
        path = work / f"library{number}.hpp"
        path.write_text("".join(f"#include <{name}>\n" for name in sorted(best)))
        precompiling.append([*check, "-x", "c++-header", str(path)])
        files[best] = ["-include", str(path)]
    return precompiling, [[*check, *files[shares[h]], "-fsyntax-only", "-x", "c++", str(h)] for h in headers]


def include_of(flags: list[str], at: int, flag: str) -> list[str]:
    return [flags[at + 1]] if flag == "-isystem" else [flag[2:]] if flag.startswith("-I") else []


def succeed(commands: list[list[str]]) -> bool:
    def run(command: list[str]) -> bool:
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout, done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all([*pool.map(run, commands)])


def main() -> int:
    units = flags_by_source(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as work:
        precompiling, checks = header_commands(units, Path(work))
        return not (succeed(precompiling) and succeed(tidy_commands(units) + checks))


if __name__ == "__main__":
    sys.exit(main())
