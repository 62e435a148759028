"""What each special method buys, on a fit that needs it."""

import sys

from benchmark.harness import Bench, duration, table

PATIENCE = 10  # seconds
# The method, and the fit's data, loss, C and L1 ratio.
CASES = [
    ("dense", "diamonds", "squared", 1, 0),
    ("block", "fashion-shirt", "logistic", 1, 0),
    ("floats", "fashion-shirt", "logistic", 1, 0),
    ("row-space", "tissues", "logistic", 1, 0),
    ("row-space", "genes", "squared", 1, 0),
    ("fields", "flights", "logistic", 1, 0),
    ("gram", "tissues", "logistic", 1, 1),
    ("barrier", "flights", "logistic", 1, 1),
    ("block-step", "gloss", "logistic", 1, 1),
    ("momentum", "reviews", "squared", 10, 1),
    ("focus", "gloss", "hinge", 1, 0),
]


def run(bench: Bench) -> str:
    rows = []
    for method, name, loss, c, ratio in CASES:
        command = [bench.build / "sparsefit-methods", bench.file(name), loss, c, ratio, PATIENCE]
        lines = [bench.measure([*command, left_out])[0].split() for left_out in ("nothing", method)]
        cells = [("" if line[2] == "true" else "over ") + duration(float(line[4])) for line in lines]
        rows.append([method, f"{name}, {loss}, {'L1' if ratio else 'L2'}, C = {c:g}", *cells])
        print(rows[-1], file=sys.stderr, flush=True)
    return table(["method", "fit", "with it", "without"], rows)
