"""Files that earlier releases wrote must keep opening. Never regenerate tests/fixtures."""

import json
import shutil

import numpy as np
import pytest

from program import ROOT, run, train

V1 = ROOT / "tests" / "fixtures" / "v1"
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
