"""A pandas and scikit-learn pipeline as a program of its own: pipeline_peer.py TABLE TASK SOLVER TOL.

It prints the objective of its model, which it pickles. It imports only what such a script needs.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

CATEGORIES = ["month", "day", "hour", "carrier", "flight", "tailnum", "origin", "dest"]
NUMBERS = ["distance", "sched_dep_time"]


def main() -> None:
    path, task, solver, tol = sys.argv[1:]
    table = pd.read_csv(path)
    if task == "flights":
        parts = [("levels", OneHotEncoder(handle_unknown="ignore"), CATEGORIES), ("numbers", "passthrough", NUMBERS)]
    else:
        parts = [("words", TfidfVectorizer(token_pattern=r"[^\W_]+", ngram_range=(1, 2)), "text")]  # type: ignore[list-item]
    encoder = ColumnTransformer(parts, sparse_threshold=1)
    x, y = encoder.fit_transform(table), table["label"].to_numpy()
    model = LogisticRegression(solver=solver, tol=float(tol), max_iter=100_000).fit(x, y)
    Path(path).with_suffix(".pickle").write_bytes(pickle.dumps((encoder, model)))
    losses = np.logaddexp(0, (1 - 2 * y) * model.decision_function(x))
    print((losses.sum() + (model.coef_**2).sum() / 2) / len(y))


if __name__ == "__main__":
    main()
