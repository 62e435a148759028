"""By default, the Huber and quantile losses do not depend on the labels' unit."""

import numpy as np
import pytest

from convex import lines
from program import train, write
from samples import regression, write_table


@pytest.mark.parametrize("loss", ["huber", "quantile"])
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_the_labels_unit_does_not_matter(loss, l1_ratio):
    x, y = regression(200, 2)
    y[:10] += 1000
    flags = ["--loss", loss, "--l1-ratio", l1_ratio, "--tol", 1e-10]
    plain = train(write_table(x, y), *flags)[1]
    assert plain["weights"][0] == pytest.approx([2, -1], abs=0.1)
    for unit in (1e-6, 3e5):
        scaled = train(write_table(x, unit * (y + 10)), *flags)[1]
        assert np.divide(scaled["weights"][0], unit) == pytest.approx(plain["weights"][0], rel=1e-3)


@pytest.mark.parametrize("loss", [["huber", "--delta", 1], ["quantile"]])
def test_a_given_c_and_delta_mean_what_they_say(loss):
    x, y = regression(200, 2)
    flags = [write_table(x, 1e5 * y), "--loss", *loss]
    assert train(*flags, "-C", 1)[1]["weights"] == train(*flags, "--l2", 1 / 200)[1]["weights"]


def test_a_reports_config_repeats_the_default_fit():
    x, y = regression(200, 2)
    result, model = train(write_table(x, 1e5 * y), "--loss", "huber")
    assert train("--config", write(result["config"], "config.json"))[1]["weights"] == model["weights"]


@pytest.mark.parametrize(
    ("labels", "weights", "delta"),
    [
        ([-7, -1, 2, 4, 1e9], [1] * 5, 3),
        ([0, 0, 0, 0, 0, 5, 8, 9], [1] * 8, 8),
        ([1, 2, 4, 50, 99], [1, 1, 1, 4, 0], 48),
        ([3, 3, 3], [1] * 3, 1),
    ],
)
def test_delta_is_the_median_distance_from_the_median(labels, weights, delta):
    data = write_table(np.arange(len(labels))[:, None], labels)
    assert train(data, "--loss", "huber", "--row-weights", lines(weights, "weights"))[1]["delta"] == delta
