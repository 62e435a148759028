"""Times adelie's ten-fold search, in a process of its own that ends after SECONDS of it.

Usage: cv_adelie.py WORK TABLE FAMILY L1_RATIO PENALTIES SECONDS
"""

import signal
import sys
from pathlib import Path

import adelie
import numpy as np

from benchmark.harness import Bench, timed


def main() -> None:
    work, name, family, ratio = Path(sys.argv[1]), sys.argv[2], sys.argv[3], float(sys.argv[4])
    penalties = np.array(sys.argv[5].split(","), dtype=float)
    x, y = Bench(work, work, 1).load(name)
    x = x[:, np.unique(x.indices)]
    is_dense = x.nnz > 0.3 * np.prod(x.shape)
    matrix = adelie.matrix.dense(x.toarray("F")) if is_dense else adelie.matrix.sparse(x.tocsc())
    matrix = adelie.matrix.standardize(matrix)
    classes = np.unique(y)
    labels = {"gaussian": y, "binomial": y == classes[-1]}.get(family)
    loss = getattr(adelie.glm, family)(np.asfortranarray(y[:, None] == classes if labels is None else labels, float))
    path = {"min_ratio": penalties[-1] / penalties[0], "lmda_path_size": len(penalties), "progress_bar": False}
    signal.setitimer(signal.ITIMER_REAL, float(sys.argv[6]))
    print(timed(lambda: adelie.cv_grpnet(matrix, loss, alpha=ratio, n_folds=10, seed=0, **path))[1])


if __name__ == "__main__":
    main()
