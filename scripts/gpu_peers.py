"""Print, as JSON, the seconds that cuSPARSE and PyTorch take on a file from gpu_check.py. A missing peer is named."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any


def mean_seconds(work: Callable[[], object], wait: Callable[[], object], repeats: int) -> float:
    work()
    wait()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    wait()
    return (time.perf_counter() - start) / repeats


def read(path: str) -> tuple[Any, Any, Any]:
    """Labels, and rows x 40 columns and values. Columns go by falling frequency, as in sparsefit."""
    import numpy as np

    table = np.loadtxt(Path(path).read_text().replace(":", " ").splitlines())
    ids = table[:, 1::2].astype(np.int64)
    rank = np.argsort(np.argsort(-np.bincount(ids.ravel()), kind="stable"))
    return table[:, 0], rank[ids], table[:, 2::2]


def cusparse(columns: Any, values: Any) -> dict[str, float]:
    import cupy
    from cupyx.scipy.sparse import csr_matrix

    starts = cupy.arange(0, columns.size + 1, columns.shape[1], dtype="int32")
    matrix = csr_matrix((cupy.asarray(values.ravel()), cupy.asarray(columns.ravel(), dtype="int32"), starts))
    matrix.sort_indices()
    transposed = matrix.T.tocsr()
    weights, margins, wait = cupy.ones(matrix.shape[1]), cupy.ones(matrix.shape[0]), cupy.cuda.Device().synchronize
    return {
        "forward": mean_seconds(lambda: matrix @ weights, wait, 50),
        "backward": mean_seconds(lambda: transposed @ margins, wait, 50),
    }


def sparse_adam_epoch(labels: Any, columns: Any, values: Any, device: str) -> tuple[Callable[[], None], Any]:
    """Return a function that runs one epoch in file order with batches of 1,024, and the weights that it moves."""
    import torch

    layer = torch.nn.EmbeddingBag(int(columns.max()) + 1, 1, mode="sum", sparse=True, device=device)
    torch.nn.init.zeros_(layer.weight)
    optimiser = torch.optim.SparseAdam(layer.parameters(), lr=0.01)
    id_batches = torch.as_tensor(columns, dtype=torch.int64, device=device).split(1024)
    label_batches, value_batches = (
        torch.as_tensor(a, dtype=torch.float32, device=device).split(1024) for a in (labels, values)
    )
    valued = bool((values != 1).any())

    def epoch() -> None:
        for ids, target, factors in zip(id_batches, label_batches, value_batches):
            optimiser.zero_grad()
            margins = layer(ids, per_sample_weights=factors if valued else None)[:, 0]
            torch.autograd.backward(torch.nn.functional.binary_cross_entropy_with_logits(margins, target))
            optimiser.step()

    return epoch, layer.weight


def pytorch(labels: Any, columns: Any, values: Any) -> dict[str, float]:
    import torch

    return {"adam": mean_seconds(sparse_adam_epoch(labels, columns, values, "cuda")[0], torch.cuda.synchronize, 2)}


def main() -> None:
    seconds: dict[str, Any] = {"missing": []}
    try:
        labels, columns, values = read(sys.argv[1])
        peers = [partial(cusparse, columns, values), partial(pytorch, labels, columns, values)]
    except ImportError as error:
        seconds["missing"], peers = [str(error)], []
    for peer in peers:
        try:
            seconds |= peer()
        except ImportError as error:
            seconds["missing"].append(str(error))
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
