"""Files that earlier releases wrote must keep opening. Never regenerate tests/fixtures."""

import json
import shutil

import numpy as np
import pytest

from program import ROOT, run, train

V1 = ROOT / "tests" / "fixtures" / "v1"
V2 = V1.with_name("v2")
WEIGHTS = np.array(json.loads((V1 / "model.json").read_text())["weights"])


@pytest.mark.parametrize("data", ["data.svm", "data.bin"])
def test_the_model_and_the_binary_data(data):
    output = run("predict", V1 / "model.json", V1 / data, "--weighted", "--type", "probability").stdout
    assert np.loadtxt(output.splitlines()) == pytest.approx(np.loadtxt(V1 / "probabilities.txt"), rel=1e-12)


@pytest.mark.parametrize("data", ["data.svm", "data.bin"])
def test_the_config_and_the_checkpoint(data):
    flags = [V1 / data, "--config", V1 / "config.json"]
    assert np.array(train(*flags)[1]["weights"]) == pytest.approx(WEIGHTS, rel=1e-9)
    shutil.copy(V1 / "checkpoint.bin", "state")
    result, model = train(*flags, "--checkpoint", "state", "--resume")
    assert result["history"][0]["iteration"] == 2
    assert np.array(model["weights"]) == pytest.approx(WEIGHTS, rel=1e-9)


@pytest.mark.parametrize(
    ("model", "data", "flags"),
    [
        ("tweedie", V1 / "data.svm", ["--weighted", "--offsets", V2 / "offsets.txt"]),
        ("multilabel", V2 / "multilabel.svm", ["--type", "probability"]),
        ("multilabel", V2 / "multilabel.bin", ["--type", "probability"]),
    ],
)
def test_version_2(model, data, flags):
    output = run("predict", V2 / f"{model}.json", data, *flags).stdout
    assert np.loadtxt(output.splitlines()) == pytest.approx(np.loadtxt(V2 / f"{model}.txt"), rel=1e-12)


def test_the_checkpoint_of_a_fit_per_label():
    shutil.copy(V2 / "multilabel.checkpoint", "state")
    result, model = train(V2 / "multilabel.bin", "--multilabel", "--checkpoint", "state", "--resume")
    assert (result["passes"], model["weights"]) == (0, json.loads((V2 / "multilabel.json").read_text())["weights"])


def test_only_what_version_1_cannot_say_is_version_2():
    flags = [V1 / "data.svm", "--weighted"]
    assert train(*flags, "--nonnegative", "--unpenalized", 1)[1]["format_version"] == 1
    assert train(*flags, "--multiclass", "ovr")[1]["format_version"] == 2


@pytest.mark.parametrize("name", ["table", "hashed"])
@pytest.mark.parametrize("data", ["table.csv", "{}.bin"])
@pytest.mark.parametrize("folder", [V2, V1.with_name("v3")])
def test_table_models_and_their_binary_data(name, data, folder):
    output = run("predict", folder / f"{name}.json", folder / data.format(name), "--type", "probability").stdout
    assert np.loadtxt(output.splitlines()) == pytest.approx(np.loadtxt(folder / f"{name}.txt"), rel=1e-12)


def test_curves_and_pairs_with_their_covariance():
    """The covariance is that of the shapes' functions, so their bases must never change."""
    folder = V1.with_name("v3")
    output = run("predict", folder / "shapes.json", folder / "shapes.csv", "--interval", 0.95).stdout
    assert np.loadtxt(output.splitlines()) == pytest.approx(np.loadtxt(folder / "shapes.txt"), rel=1e-9)
