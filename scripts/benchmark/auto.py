"""How `--solver auto` compares with the best named solver, from a strong penalty to almost none."""

import json
import sys
from pathlib import Path

from benchmark.harness import Bench, duration, table

STRENGTHS = [1e-3, 1e-1, 1e0, 1e2, 1e4]
LARGEST_C_ON_WORKLOADS = 1  # beyond it the other solvers take minutes
PATIENCE, RIVAL_PATIENCE = 600, 30  # seconds


def cell(bench: Bench, data: Path, flags: list[object]) -> tuple[str, float]:
    """The text, and auto's time over the best solver's; infinite if it did not converge, NaN if unknown."""
    small = data.stat().st_size < 5e6

    def fit(*more: object) -> tuple[dict, float]:
        report = bench.sparsefit("train", data, *flags, *more, repeats=3 if small else 1)
        return report, report["seconds"]["fit"]

    auto, seconds = fit("--max-seconds", PATIENCE)
    if auto["status"] != "converged":
        return f"{auto['status']}, gap {auto['gap']:.0e} after {duration(seconds)}", float("inf")
    is_l1 = "--l1-ratio" in flags
    rivals = (
        ["cd", "lbfgs", "prox"] if is_l1 else ["dual-cd", "newton", "lbfgs", *(["cd", "gd", "prox"] if small else [])]
    )
    best, winner = seconds, ""
    for solver in rivals:
        if solver == auto["solver"] != "newton":  # auto did just this; newton may have taken over from another
            continue
        report, taken = fit("--solver", solver, "--max-seconds", min(best / 1.1, RIVAL_PATIENCE))
        if report["status"] == "converged" and taken < best and report["passes"] != auto["passes"]:
            best, winner = taken, solver
    if best > 1.5 * RIVAL_PATIENCE:
        return f"{auto['solver']} {duration(seconds)}, no other in {RIVAL_PATIENCE} s", float("nan")
    ratio = seconds / best
    return f"{auto['solver']} {duration(seconds)}" + (f", {ratio:.1f}× {winner}" if ratio > 1.1 else ""), ratio


def run(bench: Bench) -> str:
    both = [*bench.more_data, bench.file("gloss"), bench.file("gloss-reg")]
    cases = [(data, penalty) for data in both for penalty in ("", "L1")]
    cases += [(bench.file(name), "") for name in ("gloss-multi", "clicks-1m")]
    rows, ratios = [], []
    for data, penalty in cases:
        facts = json.loads(bench.measure([bench.build / "sparsefit", "inspect", data, "--json"])[0])
        is_regression = (facts["distinct_labels"] or 99) > 50
        flags: list[object] = [
            "--loss",
            "squared" if is_regression else "logistic",
            *(["--l1-ratio", 1] if penalty else []),
        ]
        strengths = [c for c in STRENGTHS if data in bench.more_data or c <= LARGEST_C_ON_WORKLOADS]
        cells = [cell(bench, data, [*flags, "-C", c]) for c in strengths]
        texts = [text for text, _ in cells] + [""] * (len(STRENGTHS) - len(cells))
        rows.append([f"{data.name.removesuffix('.train')} {penalty}".strip(), *texts])
        ratios += [ratio for _, ratio in cells]
        print(rows[-1], file=sys.stderr, flush=True)
    close, converged = sum(ratio <= 1.5 for ratio in ratios), sum(ratio != float("inf") for ratio in ratios)
    summary = (
        f"Of {len(ratios)} cases, `auto` converges in {converged} and is within 1.5× of the best solver in {close}.\n"
    )
    return table(["data", *(f"C = {c:g}" for c in STRENGTHS)], rows) + "\n" + summary
