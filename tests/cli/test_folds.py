"""Folds keep groups whole, and work down to one row each."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from program import report, run, write
from samples import regression, two_classes, write_table


def grouped(groups):
    x, y = regression(len(groups), 1)
    return write("".join(map("{} qid:{} 1:{}\n".format, y, groups, x[:, 0])))


def folds_of(*arguments):
    run("cv", *arguments, "--values", 1, "--write-folds", "folds")
    return np.loadtxt("folds", dtype=int)


def test_few_groups_make_few_folds():
    data = write("".join(f"{i // 50 % 2} qid:{i // 50} {i // 50 + 1}:1\n" for i in range(200)))
    result = report("cv", data, "--metric", "accuracy")
    assert (result["folds"], max(point["mean"] for point in result["path"])) == (4, 0)
    assert "Lower --folds to 4" in run("cv", data, "--folds", 5, code=1).stderr


@pytest.mark.parametrize("command", [["cv"], ["train", "--holdout", 0.2]])
def test_one_group_is_not_cut_unasked(command):
    assert "--split random" in run(*command, grouped([7] * 20), code=1).stderr
    run(*command, "data.svm", "--split", "random")


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([10] * 10, [-1, -1, 0, 1, 1, 2, 2, 3, 4, 4]),
        ([2, 2, 2, 2, 2, 90], [-1, 0, 1, 2, 3, 4]),
        ([90, 5, 5], [-1, 0, 1]),
    ],
)
def test_folds_in_time_are_cut_between_groups(sizes, expected):
    data = grouped(np.repeat(range(len(sizes)), sizes))
    assert folds_of(data, "--split", "time").tolist() == np.repeat(expected, sizes).tolist()
    assert report("train", data, "--split", "time", "--holdout", 0.03)["validation"]["rows"] == sizes[-1]


def test_groups_that_run_through_all_time_are_refused():
    assert "every cut in time" in run("cv", grouped([1, 2, 3] * 10), "--split", "time", code=1).stderr


def test_a_file_of_folds_may_not_part_a_group_unasked():
    flags = [grouped(np.arange(20) // 2), "--fold-file", write("0\n1\n" * 10, "own")]
    assert "rows 1 and 2" in run("cv", *flags, code=1).stderr
    assert folds_of(*flags, "--split", "random").tolist() == [0, 1] * 10
    assert "--folds is 3" in run("cv", *flags, "--folds", 3, code=2).stderr


def test_leave_one_out_for_two_classes():
    x, y = two_classes(30, 2)
    fit = LogisticRegression(tol=1e-10)
    chances = cross_val_predict(fit, x, y, cv=LeaveOneOut(), method="predict_proba")[:, 1]
    expected = {
        "auc": metrics.roc_auc_score(y, chances),
        "log_loss": metrics.log_loss(y, chances),
        "accuracy": metrics.accuracy_score(y, chances > 0.5),
    }
    flags = [write_table(x, y), "--folds", 30, "--values", 1, "--tol", 1e-10]
    points = {name: report("cv", *flags, "--metric", name)["path"][0] for name in expected}
    assert {name: point["mean"] for name, point in points.items()} == pytest.approx(expected, rel=1e-4)
    area, n, m = expected["auc"], y.sum(), 30 - y.sum()
    terms = (n - 1) * (area / (2 - area) - area**2) + (m - 1) * (2 * area**2 / (1 + area) - area**2)
    assert points["auc"]["standard_error"] == pytest.approx(np.sqrt((area * (1 - area) + terms) / (n * m)))


@pytest.mark.parametrize(("rare", "accuracy"), [(2, 1), (1, 10 / 11)])
def test_a_class_may_have_fewer_rows_than_there_are_folds(rare, accuracy):
    flags = ["cv", write("a 1:1\nb 2:1\n" * 5 + "c 3:1\n" * rare), "--metric", "accuracy", "--values", 100]
    assert report(*flags)["path"][0]["mean"] == pytest.approx(accuracy)
    assert ("count as missed" in run(*flags).stderr) == (rare == 1)
