"""Usage: check_headers.py BUILD. Check that each header compiles by itself, which a build in batches does not show."""

import re
import sys
from pathlib import Path

from tidy import FOLDERS, flags_by_source, succeed


def header_commands(build: Path) -> list[list[str]]:
    commands = [" ".join(flags) for flags in flags_by_source(build).values()]
    includes = {flag for command in commands for flag in re.findall(r"-I\S+|-isystem \S+", command)}
    check = [commands[0].split()[0], "-std=c++20", "-w", "-fsyntax-only", *" ".join(sorted(includes)).split()]
    # Highway includes an -inl.hpp file once per instruction set.
    headers = [path for folder in FOLDERS for path in folder.rglob("*.hpp") if not path.name.endswith("-inl.hpp")]
    return [[*check, "-x", "c++", str(header)] for header in headers]


if __name__ == "__main__":
    sys.exit(not succeed(header_commands(Path(sys.argv[1]))))
