"""The whole program on the interpreted GPU, and without one."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from convex import Case
from program import BINARY, BUILD, ROOT, model_bytes, report, run, write, write_fields

SIM = BUILD / "sparsefit-sim"
LARGE = ["--solver", "adam", "--epochs", 10**9, "--batch-size", 800, "--max-iterations", 1]


def with_card(**settings):
    return {
        "program": SIM,
        "env": os.environ | {f"PTXSIM_{name.upper()}": str(value) for name, value in settings.items()},
    }


def test_cuda_reaches_the_cpus_optimum_in_both_lane_orders():
    flags = [write("".join(BINARY.read_text().splitlines(keepends=True)[:60])), "--device", "cuda"]
    result = report("train", *flags, **with_card())
    assert (result["device"], result["status"], result["certified"]) == ("cuda", "converged", True)
    assert result["objective"] == pytest.approx(report("train", flags[0])["objective"], rel=1e-6)
    adam = [*flags, "--solver", "adam", "--epochs", 1, "--batch-size", 32, "--backward", "scan"]
    assert model_bytes(*adam, **with_card()) == model_bytes(*adam, **with_card(reverse=1))


def test_auto_decides_from_the_size_before_touching_cuda():
    assert (
        "device: cpu, because the problem is too small"
        in run("train", BINARY, "--solver", "gd", **with_card(missing="driver")).stderr
    )
    assert "batches are too small" in run("train", BINARY, *LARGE, code=3, **with_card()).stderr


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        (with_card(missing="driver"), "no NVIDIA driver"),
        (with_card(missing="device"), "no CUDA device"),
        (with_card(memory=2000), "B needed, 2.0 kB free"),
        ({"program": BUILD / "sparsefit-no-cuda"}, "not built in"),
    ],
)
def test_without_a_usable_gpu_cuda_fails_and_auto_falls_back(card, cause):
    assert cause in run("train", BINARY, "--device", "cuda", code=1, **card).stderr
    done = run("train", BINARY, BINARY, BINARY, BINARY, *LARGE, "--batch-size", 3200, "--json", code=3, **card)
    assert cause in done.stderr
    assert json.loads(done.stdout)["device"] == "cpu"


def test_auto_takes_the_gpu_for_a_large_job():
    assert (
        report("train", BINARY, BINARY, BINARY, BINARY, *LARGE, "--batch-size", 3200, code=3, **with_card())["device"]
        == "cuda"
    )


def test_the_bundle_runs_against_the_interpreter():
    subprocess.run([ROOT / "scripts" / "bundle_gpu_check.sh", BUILD, "bundle", "--interpreter"], check=True)
    subprocess.run([sys.executable, "bundle/gpu_check.py", "--rehearse", "-o", "result.json"], check=True)
    result = json.loads(Path("result.json").read_text())
    assert {entry["kernel"] for entry in result["sweep"]["text"]} == {"copy", "forward", "backward", "adam"}
    assert all(entry["cuda"] > 0 for entry in result["crossover"])


@pytest.mark.parametrize("loss", ["poisson", "huber"])
def test_cuda_takes_offsets_factors_limits_and_a_prior(loss):
    case = Case.random(loss, rows=40, l2=0.05).with_rules(["offsets", "factors", "limits", "prior"])
    assert case.check("--device", "cuda", **with_card())[0]["device"] == "cuda"


def counts(*arguments):
    log = run(*arguments, "--device", "cuda", **with_card(counts=1)).stderr
    return {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", log.partition("counts:")[2])}


@pytest.mark.parametrize("fault", ["allocation:9", "launch:40", "launch:150", "upload:3", "upload:5"])
def test_auto_carries_on_after_a_fault_and_cuda_names_it(fault):
    """The third upload is the matrix's values, and the fifth the labels."""
    flags = [BINARY, BINARY, BINARY, BINARY, *LARGE, "--batch-size", 3200, "--max-iterations", 8]
    done = run("train", *flags, "--json", code=3, **with_card(fault=fault))
    result, expected = json.loads(done.stdout), report("train", *flags, "--device", "cpu", code=3)
    assert (result["device"], result["objective"]) == ("cpu", pytest.approx(expected["objective"], rel=1e-9))
    assert re.search("warning: (CUDA failed|the CPU does not confirm).* The CPU carries on", done.stderr)
    assert (result["history"][0]["iteration"] > 0) == (fault == "launch:150")
    assert "--device cpu" in run("train", *flags, "--device", "cuda", code=1, **with_card(fault=fault)).stderr


def test_cv_uploads_the_matrix_once():
    data = write(
        "".join(
            f"{row % 2} " + " ".join(f"{j}:{(row * j) % 7 + 0.1}" for j in range(1, 61)) + "\n" for row in range(200)
        )
    )
    matrix_bytes = 200 * 60 * 8
    uploaded = counts("cv", data, "--solver", "lbfgs", "--folds", 2, "--values", "1e-5,1e-4", "--tol", 0.1)["uploaded"]
    assert matrix_bytes < uploaded < 2 * matrix_bytes


def test_newton_has_the_cpus_preconditioner():
    flags = ["train", write_fields(1500), "--solver", "newton", "-C", 100, "--loss", "squared"]
    result, expected = report(*flags, "--device", "cuda", **with_card()), report(*flags)
    assert (result["device"], result["objective"]) == ("cuda", pytest.approx(expected["objective"], rel=1e-6))
    assert result["passes"] < 2 * expected["passes"]


def test_auto_builds_without_an_nvcc_that_rejects_the_compiler():
    write("#!/bin/sh\necho unsupported GNU version >&2\nexit 1\n", "nvcc")
    Path("nvcc").chmod(0o755)
    log = run(
        "-S", ROOT, "-B", "build", program="cmake", env=os.environ | {"CUDACXX": str(Path("nvcc").resolve())}
    ).stderr
    assert "without CUDA" in log and "unsupported GNU version" in log
