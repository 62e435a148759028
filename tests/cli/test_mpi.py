import contextlib
import gzip
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from convex import Case
from program import BINARY, BUILD, CUSTOMERS, MULTICLASS, REGRESSION, held_out, report, run, write, write_fields
from samples import two_classes, write_table

pytestmark = pytest.mark.skipif(not (BUILD / "sparsefit-mpi").exists(), reason="built without MPI")

# Shared memory only, so that nothing leaves this machine.
LAUNCH = "--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader"


needs_interpreter = pytest.mark.skipif(
    not (BUILD / "sparsefit-mpi-sim").exists(), reason="built without the GPU interpreter"
)


def command(ranks, *arguments, program="sparsefit-mpi"):
    return [*LAUNCH.split(), "-n", str(ranks), str(BUILD / program), "train", *map(str, arguments), "--threads", "1"]


def on_ranks(ranks, *arguments, code=0, env=None, **keywords):
    return run(*command(ranks, *arguments, **keywords), program="mpirun", code=code, env=os.environ | (env or {}))


def check_same_optimum(ranks, *flags):
    spread = json.loads(on_ranks(ranks, *flags, "--json", "-o", "spread.json").stdout)
    alone = report("train", *flags, "-o", "alone.json")
    assert spread["ranks"] == ranks
    assert spread["objective"] == pytest.approx(alone["objective"], rel=1e-6)
    for key in ("status", "rows", "features", "nonzeros", "certified"):
        assert spread[key] == alone[key]
    models = [json.loads(Path(name).read_text()) for name in ("spread.json", "alone.json")]
    assert models[0].get("classes") == models[1].get("classes")
    return models


@pytest.mark.parametrize(
    ("ranks", "flags"),
    [
        (1, [BINARY]),
        (2, [BINARY, "--solver", "gd", "--class-weight", "balanced"]),
        (3, [BINARY, "--solver", "prox", "--l1-ratio", 0.5, "--standardize"]),
        (2, [BINARY, "--l1-ratio", 1]),
        (2, [BINARY, "--solver", "dual-cd"]),
        (3, [MULTICLASS, "--solver", "dual-cd", "--standardize"]),
        (3, [MULTICLASS, "--solver", "lbfgs", "--validation", held_out(MULTICLASS)]),
        (2, [MULTICLASS, "--solver", "newton"]),
        (3, [REGRESSION, "--loss", "squared", "--l2", 0, "--row-weights", "weights.txt"]),
        (3, [BINARY, "--solver", "adam", "--batch-size", 800, "--epochs", 30, "--validation", held_out(BINARY)]),
    ],
)
def test_ranks_reach_the_single_process_result(ranks, flags):
    write("".join(f"{row // 100}\n" for row in range(800)), "weights.txt")
    check_same_optimum(ranks, *flags)


def test_binary_compressed_and_cut_files_together():
    run("convert", MULTICLASS, "-o", "data.bin")
    crlf = write(MULTICLASS.read_text().replace("\n", "\r\n"))
    check_same_optimum(3, "data.bin", write(gzip.compress(MULTICLASS.read_bytes()), "data.gz"), crlf)


def test_a_file_with_a_line_of_counts_is_cut_and_checked():
    check_same_optimum(3, write("800 999\n" + BINARY.read_text()))
    log = on_ranks(3, write("801 999\n" + BINARY.read_text()), code=1).stderr
    assert "data.svm:1:1: '801': a header line of counts promises 801 rows, but the file has 800 rows" in log


def test_more_ranks_than_weights_share_the_lbfgs_history():
    check_same_optimum(3, write("1 1:1\n0 1:2\n1 1:0.5\n0 1:0.7\n"), "--solver", "lbfgs")


@needs_interpreter
@pytest.mark.parametrize("flags", [["lbfgs"], ["newton"], ["adam", "--epochs", 3, "--batch-size", 2]])
def test_ranks_with_gpus_agree_with_ranks_without(flags):
    data = write("a 1:1 5:0.5\nc 2:1 5:2\nb 1:2\na 9:3 5:1\nc 2:1\nb 1:1 9:-1\nb\n")
    models = []
    for device in ("cuda", "cpu"):
        arguments = [data, "--solver", *flags, "--device", device, "--json", "-o", "model.json"]
        assert json.loads(on_ranks(3, *arguments, program="sparsefit-mpi-sim").stdout)["device"] == device
        model = json.loads(Path("model.json").read_text())
        models.append(np.append(model["weights"], model["intercept"]))
    assert models[0] == pytest.approx(models[1], abs=1e-9)


def test_the_triangular_factors_are_merged():
    rows = [f"{sum(x**p for p in range(9))} " + " ".join(f"{p}:{x**p}" for p in range(1, 9)) + "\n" for x in range(25)]
    on_ranks(3, write("".join(rows)), "--loss", "squared", "--l2", 0, "-o", "model.json")
    assert json.loads(Path("model.json").read_text())["weights"][0] == pytest.approx([1] * 8, rel=1e-9)


@pytest.mark.parametrize("solver", ["lbfgs", "newton", "adam"])
def test_an_empty_shard_and_a_class_and_feature_that_one_rank_sees(solver):
    first = write(gzip.compress(b"b 1:1 5:1000.5\nc 2:1 5:1000.25\nb 1:2 5:1001\n"), "first.gz")
    second = write(gzip.compress(b"a 99999999999:3 5:1000\nc 2:1 5:1002\n"), "second.gz")
    spread, alone = check_same_optimum(3, first, second, "--solver", solver)
    assert spread["features"] == alone["features"]


def test_a_bad_line_on_one_rank_stops_all_with_its_place():
    lines = BINARY.read_text().splitlines(keepends=True)
    lines[700] = "+1 3:x\n"
    assert "data.svm:701:4: '3:x'" in on_ranks(3, write("".join(lines)), "-o", "model.json", code=1).stderr
    assert not Path("model.json").exists()


def test_other_solvers_are_refused():
    assert "Use --solver newton, lbfgs or prox" in on_ranks(2, BINARY, "--solver", "cd", code=2).stderr


def test_a_killed_rank_leaves_no_model_and_resume_continues():
    flags = [BINARY, "--solver", "adam", "--batch-size", 40, "--epochs", 4000]
    kept = [*flags, "--checkpoint", "state", "-o", "model.json"]
    with subprocess.Popen(["mpirun", *command(2, *kept, "-v")], stderr=subprocess.PIPE) as job:
        while b"iteration 20," not in (line := job.stderr.readline()):
            assert line
        os.kill(int(Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()[-1]), signal.SIGKILL)
        job.communicate(timeout=60)
    assert job.returncode != 0
    assert not Path("model.json").exists()
    assert "resuming" in on_ranks(2, *kept, "--resume").stderr
    on_ranks(2, *flags, "-o", "whole.json")
    assert Path("model.json").read_bytes() == Path("whole.json").read_bytes()


@pytest.mark.parametrize("loss", ["poisson", "tweedie", "huber", "squared-hinge"])
def test_ranks_take_the_smooth_losses_with_every_rule(loss):
    rules = ["weights", "offsets", "factors", "prior", *(["limits"] if loss != "tweedie" else [])]
    check_same_optimum(2, *Case.random(loss, l2=0.01).with_rules(rules).flags())


def test_ranks_fit_each_label():
    check_same_optimum(2, MULTICLASS, "--loss", "squared-hinge")
    check_same_optimum(
        3, write("".join(f"{('a,b', 'b', '', 'c')[row // 9]} {row % 5}:1\n" for row in range(36))), "--multilabel"
    )
    assert "one process" in on_ranks(2, BINARY, "--loss", "hinge", code=2).stderr


@pytest.mark.parametrize("flags", [[], ["--hash-bits", 8]])
def test_a_table(flags):
    header, _, body = CUSTOMERS.read_text().partition("\n")
    data = write(f"{header}\n{body * 60}", "large.csv")
    spread, alone = check_same_optimum(2, data, "--target", "churned", "--text", "comment", "--ignore", "id", *flags)
    assert spread["table"] == alone["table"]


@pytest.mark.parametrize("scatters_ids", [False, True])
@pytest.mark.parametrize("loss", ["logistic", "squared"])
def test_auto_takes_newton_on_fields_with_the_passes_of_one_process(loss, scatters_ids):
    flags = [write_fields(20_000, (6, 24, 2400, 2501), scatters_ids), "--loss", loss, "-C", 100]
    spread, alone = json.loads(on_ranks(3, *flags, "--json").stdout), report("train", *flags)
    assert (spread["solver"], spread["objective"]) == ("newton", pytest.approx(alone["objective"], rel=1e-6))
    assert spread["passes"] == pytest.approx(alone["passes"], rel=0.2)
    assert spread["passes"] < json.loads(on_ranks(3, *flags, "--solver", "lbfgs", "--json").stdout)["passes"]


def test_ranks_add_up_a_block_of_the_hessian():
    x, y = two_classes(3000, 150)
    flags = [write_table(np.cumsum(x, axis=1).round(2), y), "--solver", "newton"]
    spread, alone = json.loads(on_ranks(2, *flags, "--json").stdout), report("train", *flags)
    assert spread["objective"] == pytest.approx(alone["objective"], rel=1e-6)
    assert spread["passes"] < 1.5 * alone["passes"]


def test_a_parquet_file():
    arrow_csv, parquet = pytest.importorskip("pyarrow.csv"), pytest.importorskip("pyarrow.parquet")
    header, _, body = CUSTOMERS.read_text().partition("\n")
    parquet.write_table(arrow_csv.read_csv(write(f"{header}\n{body * 60}", "large.csv")), "large.parquet")
    check_same_optimum(3, "large.parquet", "--target", "churned", "--ignore", "id,comment")


def test_a_killed_job_leaves_a_checkpoint_unasked():
    flags = [BINARY, "--solver", "adam", "--batch-size", 40, "--epochs", 4000, "-o", "model.json"]
    with subprocess.Popen(["mpirun", *command(2, *flags, "-v")], stderr=subprocess.PIPE) as job:
        while b"iteration 20," not in (line := job.stderr.readline()):
            assert line
        for rank in Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(rank), signal.SIGKILL)
        job.communicate(timeout=60)
    assert "resuming" in on_ranks(2, *flags, "--checkpoint", "model.json.checkpoint", "--resume").stderr
    on_ranks(2, BINARY, "-o", "whole.json")
    assert not Path("whole.json.checkpoint").exists()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="binding cannot take a core away")
def test_a_bound_rank_warns():
    unbound = command(1, BINARY)[:-2]
    assert "--bind-to none" not in run(*unbound, program="mpirun").stderr
    bound = ["hwthread" if word == "none" else word for word in unbound]
    assert "--bind-to none" in run(*bound, program="mpirun").stderr


def test_tasks_that_mpi_has_not_joined_are_refused():
    assert "--mpi=pmix" in on_ranks(1, BINARY, env={"SLURM_STEP_NUM_TASKS": "4"}, code=2).stderr
    assert "converged" in on_ranks(1, BINARY, env={"SLURM_NTASKS": "4"}).stdout


@needs_interpreter
def test_the_ranks_of_a_machine_take_its_cards_in_turn():
    cards = {"PTXSIM_DEVICES": "2", "PTXSIM_COUNTS": "1"}
    log = on_ranks(3, write("1 1:1\n0 2:1\n1 1:2\n"), "--device", "cuda", program="sparsefit-mpi-sim", env=cards).stderr
    assert sorted(re.findall(r"device=(\d)", log)) == ["0", "0", "1"]


@needs_interpreter
def test_all_ranks_learn_of_one_ranks_fault():
    fault = {"PTXSIM_FAULT": "launch:60", "PTXSIM_FAULTY_RANK": "1"}
    log = on_ranks(2, BINARY, "--device", "cuda", program="sparsefit-mpi-sim", env=fault, code=1).stderr
    assert "illegal memory access" in log


def test_ranks_agree_on_theta_trials_and_the_training_means():
    random = np.random.default_rng(0)
    x, n = random.normal(size=30_000).round(3), random.integers(1, 9, 30_000)
    data = write(
        "x,n,y\n" + "".join(f"{a},{b},{b * (a > random.normal())}\n" for a, b in zip(x, n, strict=True)), "t.csv"
    )
    for flags in (["--trials-column", "n"], ["--loss", "negative-binomial"]):
        spread, alone = check_same_optimum(2, data, "--target", "y", "--tol", 1e-10, *flags)
        assert spread.get("theta", 0) == pytest.approx(alone.get("theta", 0), rel=1e-6)
        assert spread["training"]["means"] == pytest.approx(alone["training"]["means"], rel=1e-4)
