"""Run benchmark sections and write their tables into docs/benchmarks.md."""

import argparse
import importlib
import re
from pathlib import Path

from benchmark.harness import Bench

ROOT = Path(__file__).resolve().parents[2]
PUBLISHED = [
    "additive",
    "searches",
    "tables",
    "solvers",
    "losses",
    "errors",
    "pipelines",
    "explanations",
    "reading",
    "parquet",
    "python",
    "estimators",
    "sizes",
    "weak",
    "cores",
    "ranks",
    "scale",
]
SECTIONS = [*PUBLISHED, "sweep", "methods", "auto", "basics", "kernels", "launches"]


def publish(section: str, text: str) -> None:
    page = ROOT / "docs" / "benchmarks.md"
    between_marks = re.compile(f"(<!-- {section} -->\n).*?(<!-- end -->)", re.DOTALL)
    page.write_text(between_marks.sub(lambda found: f"{found[1]}\n{text}\n{found[2]}", page.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default those that the docs show"
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--work", type=Path, required=True, help="the folder that make_workloads.py filled")
    parser.add_argument("--repeats", type=int, default=5, help="runs of sparsefit, of which the fastest counts")
    parser.add_argument("--data", type=Path, nargs="*", default=[], help="more libsvm files for the auto section")
    parser.add_argument("--tables", nargs="*", default=[], help="only these, in the tables and losses sections")
    parser.add_argument("--print-only", action="store_true", help="leave the docs alone")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"unknown section {unknown.pop()}; choose from {', '.join(SECTIONS)}")
    pictures = arguments.work if arguments.print_only else ROOT / "docs"
    bench = Bench(
        arguments.build.resolve(),
        arguments.work.resolve(),
        arguments.repeats,
        pictures,
        arguments.data,
        arguments.tables,
    )
    for section in arguments.sections or PUBLISHED:
        text = importlib.import_module(f"benchmark.{section}").run(bench)
        print(text, flush=True)
        if section in PUBLISHED and not arguments.print_only:
            publish(section, text)


if __name__ == "__main__":
    main()
