"""Small tables for the tests, and what the program makes of them."""

import csv
import io

import numpy as np

from program import report, run, train, write

SQUARED = ["--target", "y", "--loss", "squared"]


def table(name="t.csv", delimiter=",", **columns):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows([list(columns), *zip(*(np.asarray(cells).tolist() for cells in columns.values()), strict=True)])
    return write(text.getvalue(), name)


def named_weights():
    rows = csv.DictReader(io.StringIO(run("export", "model.json", "--format", "csv").stdout))
    return {row["name"]: float(row["weight"]) for row in rows if row["name"]}


def predictions(*arguments, **keywords):
    return np.array(run("predict", "model.json", *arguments, **keywords).stdout.split(), float)


def role_of(cells, *flags):
    return report("inspect", table(x=cells, y=np.arange(len(cells)) % 3), "--target", "y", *flags)["columns"][0]["role"]


def fit_exactly(data, *flags):
    """Least squares without a penalty. Returns the model."""
    return train(data, *SQUARED, "--l2", 0, *flags)[1]


def refusal(*arguments, code=1, **keywords):
    return run(*arguments, code=code, **keywords).stderr.rpartition("error:")[2]
