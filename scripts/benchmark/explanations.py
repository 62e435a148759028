"""What `predict --explain 3` costs beside `predict`."""

from benchmark.harness import Bench, duration, table
from benchmark.pipelines import flights


def run(bench: Bench) -> str:
    rows, columns = flights()
    data, model = bench.work / "flights.csv", bench.work / "explained.json"
    rows.to_csv(data, index=False)
    cases = {
        "flights": (data, ["--target", "label", *columns]),
        "flights, `--auto`": (data, ["--target", "label", *columns, "--auto"]),
        "lateness, as libsvm text": (bench.file("lateness"), ["--loss", "poisson"]),
    }
    lines = []
    for name, (path, flags) in cases.items():
        bench.sparsefit("train", path, *flags, "-o", model, repeats=1)
        command = [bench.build / "sparsefit", "predict", model, path, "-o", "/dev/null"]
        plain, explained = (
            min(bench.measure([*command, *more])[1] for _ in range(bench.repeats)) for more in ([], ["--explain", 3])
        )
        lines.append([name, duration(plain), duration(explained), f"{explained / plain:.1f}×"])
    return table(["model", "`predict`", "with `--explain 3`", "ratio"], lines)
