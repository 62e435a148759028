"""Fail if the source breaks a rule of docs/architecture.md that its text can show."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "src"
LIBRARIES = re.findall(
    r"^(?:\s*|.* CALL )sparsefit_library[( ](\w+)", (SOURCE / "CMakeLists.txt").read_text(), re.MULTILINE
)
FRONT_ENDS = ["config", "cli", "python"]
MOST_MODULES = 14
# A pattern, the folders that must not have it, the modules that may, and what to do instead.
CONFINED = [
    (r"\b(cpu|gpu)::", ["solvers", "fit"], ["device_memory", "run_on_gpu"], "Go through the Backend"),
    (r"\bcluster\b", ["solvers"], ["adam"], "Sum over the ranks through the Objective"),
    (
        r"\b(Squared|Logistic|Softmax|Boxed|LogLink)\b(?!\(\))",
        LIBRARIES[LIBRARIES.index("spec") + 1 :],
        ["loss_kernels", "class_operations", "dual_sweep", "interior_point", "lane_losses-inl", "scorer"],
        "Ask the loss's traits",
    ),
    (r"\bEigen\b", LIBRARIES, ["dense_system", "dense_hessian", "dense_dependencies", "tridiagonal"], "Use linalg"),
]


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.*") if path.suffix in (".cpp", ".hpp", ".cu", ".cuh"))


def wrong_includes() -> Iterator[str]:
    """A library includes those before it in src/CMakeLists.txt. Python uses no cli, and a program only the top."""
    allowed = {SOURCE / name: LIBRARIES[: rank + 1] for rank, name in enumerate(LIBRARIES)}
    allowed[SOURCE / "python"] = [*LIBRARIES[: LIBRARIES.index("cli")], "python"]
    allowed[ROOT / "apps"] = ["runtime", "mpi", "api", "config", "cli", "bench"]
    for folder in sorted(path for path in SOURCE.iterdir() if path.is_dir() and path not in allowed):
        yield f"{folder}: is no library of src/CMakeLists.txt"
    for folder, names in allowed.items():
        for path in files_in(folder):
            for name in re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE):
                if name not in names:
                    yield f"{path}: may not include {name}/"


def spellings_below_config() -> Iterator[str]:
    """The library knows typed options, and neither Settings nor flags."""
    keys = re.findall(r'\{"(\w+)", AT\(', (SOURCE / "config/option_table.cpp").read_text())
    flags = "|".join("-" + key if len(key) == 1 else "--" + key.replace("_", "-") for key in keys)
    flag_in_text = re.compile(rf'^(?!\s*//)[^"\n]*".*(?<![\w-])({flags})(?![\w-]).*"', re.MULTILINE)
    for path in files_in(SOURCE) + files_in(ROOT / "apps"):
        if path.is_relative_to(SOURCE) and path.relative_to(SOURCE).parts[0] in FRONT_ENDS:
            continue
        text = path.read_text()
        if re.search(r"\bSettings\b", text):
            yield f"{path}: names Settings, which only {', '.join(FRONT_ENDS)} may"
        for flag in flag_in_text.findall(text):
            yield f"{path}: a message spells {flag}. Mark its key, as src/base/option_marks.hpp says"


def names_out_of_place() -> Iterator[str]:
    for pattern, folders, exceptions, remedy in CONFINED:
        for path in (path for folder in folders for path in files_in(SOURCE / folder) if path.stem not in exceptions):
            if found := re.search(pattern, re.sub(r"//.*", "", path.read_text())):
                yield f"{path}: may not name {found[0]}. {remedy}"


def crowded_folders() -> Iterator[str]:
    for folder in sorted({path.parent for path in files_in(SOURCE)}):
        modules = {path.stem for path in files_in(folder) if path.parent == folder}
        if len(modules) > MOST_MODULES:
            yield f"{folder}: has {len(modules)} modules. Part it, so that none has more than {MOST_MODULES}"


if __name__ == "__main__":
    sys.exit("\n".join([*wrong_includes(), *spellings_below_config(), *names_out_of_place(), *crowded_folders()]) or 0)
