"""Dense, correlated and unscaled tables are certified in few passes."""

import numpy as np
import pytest

from program import model_bytes, report
from samples import write_table


def correlated(rows, columns, classes, spread=0):
    random = np.random.default_rng(0)
    x = np.cumsum(random.normal(size=(rows, columns)), axis=1) / np.sqrt(np.arange(1, columns + 1))
    scores = x @ random.normal(size=(columns, max(classes, 1))) / np.sqrt(columns)
    scores += random.gumbel(size=scores.shape)
    labels = scores.argmax(axis=1) if classes else scores[:, 0]
    data = write_table(np.round(x * 10 ** random.uniform(0, spread, columns), 4), labels)
    return [data, "--loss", "logistic" if classes else "squared"]


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("shape", [(60, 300, 3), (1500, 150, 1)], ids=["wide", "tall"])
def test_a_table_is_certified_in_few_passes(shape, classes, l1_ratio):
    rows, columns, spread = shape
    flags = [*correlated(rows, columns, classes, spread), "--l1-ratio", l1_ratio]
    result = report("train", *flags)
    assert (result["status"], result["certified"]) == ("converged", True)
    assert result["passes"] < 1500
    assert model_bytes(*flags, "--threads", 1) == model_bytes(*flags, "--threads", 5)
