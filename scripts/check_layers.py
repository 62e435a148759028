"""Fail if a file in src includes a folder that comes after its own in src/CMakeLists.txt."""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"


def upward_includes() -> list[str]:
    layers = re.findall(
        r"^(?:\s*|.* CALL )sparsefit_library[( ](\w+)", (SOURCE / "CMakeLists.txt").read_text(), re.MULTILINE
    )
    return [
        f"{path}: includes {folder}/, which is below it"
        for rank, layer in enumerate(layers)
        for path in sorted((SOURCE / layer).rglob("*.*"))
        for folder in re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE)
        if folder not in layers[: rank + 1]
    ]


if __name__ == "__main__":
    sys.exit("\n".join(upward_includes()) or 0)
