import signal
import subprocess
from pathlib import Path

import pytest

from program import BINARY, MULTICLASS, REGRESSION, SPARSEFIT, held_out, model_bytes, report, run, train, write

ADAM = [BINARY, "--solver", "adam", "--batch-size", "20", "--schedule", "linear"]
KEPT = ["--checkpoint", "state"]


@pytest.mark.parametrize("solver", ["lbfgs", "newton", "cd", "dual-cd"])
@pytest.mark.parametrize("flags", [[MULTICLASS], [REGRESSION, "--loss", "squared", "--standardize"]])
def test_init_starts_from_the_model(solver, flags):
    run("train", *flags, "--tol", 1e-12, "-o", "start.json")
    cold, warm = (report("train", *flags, "--solver", solver, *more) for more in ([], ["--init", "start.json"]))
    assert warm["history"][0]["objective"] == pytest.approx(cold["objective"], rel=1e-6)
    assert warm["iterations"] <= 2


def test_dual_cd_recovers_from_a_start_whose_intercept_is_off():
    train(BINARY, "--no-intercept")
    cold, warm = (report("train", BINARY, "--solver", "dual-cd", *more) for more in ([], ["--init", "model.json"]))
    assert (warm["status"], warm["certified"]) == ("converged", True)
    assert warm["objective"] == pytest.approx(cold["objective"], rel=1e-6)


def test_init_takes_other_features_but_not_other_classes():
    run("train", write(BINARY.read_text().replace(" 7:", " 9999:")), "--positive-class", "-1", "-o", "start.json")
    cold, warm = report("train", held_out(BINARY)), report("train", held_out(BINARY), "--init", "start.json")
    assert warm["history"][0]["objective"] < cold["history"][0]["objective"]
    assert warm["objective"] == pytest.approx(cold["objective"], rel=1e-6)
    assert "the classes -1, +1" in run("train", MULTICLASS, "--init", "start.json", code=1).stderr


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_adam_run_resumes_to_the_same_bytes(number):
    flags = [*ADAM, "--epochs", "3000"]
    with subprocess.Popen(
        [SPARSEFIT, "train", *flags, *KEPT, "-v"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while b"iteration 50," not in (line := process.stderr.readline()):
            assert line
        process.send_signal(number)  # it cannot have finished: its log would overfill the pipe
        process.communicate()
    assert 0 < train(*flags, *KEPT, "--resume")[0]["history"][0]["iteration"] < 3000
    assert Path("model.json").read_bytes() == model_bytes(*flags) == model_bytes(*flags, *KEPT, "--resume")


def test_early_stopping_survives_a_resume():
    flags = [
        *ADAM,
        "--epochs",
        500,
        "--l2",
        0,
        "--learning-rate",
        0.1,
        "--validation",
        held_out(BINARY),
        "--patience",
        6,
    ]
    epochs = report("train", *flags)["iterations"]
    run("train", *flags, *KEPT, "--max-iterations", epochs - 2, code=3)
    assert model_bytes(*flags, *KEPT, "--resume") == model_bytes(*flags)


def test_other_solvers_resume_warm():
    stopped = report("train", BINARY, "--solver", "gd", *KEPT, "--resume", "--max-iterations", 5, code=3)
    assert report("train", BINARY, "--solver", "gd", *KEPT, "--resume")["history"][0]["objective"] == pytest.approx(
        stopped["objective"]
    )


def test_the_robust_defaults_repeat_from_a_config_and_resume_as_the_numbers_that_they_were():
    flags = [REGRESSION, "--loss", "huber"]
    config = report("train", *flags, *KEPT)["config"]
    assert model_bytes("--config", write(config, "c.json")) == model_bytes(*flags) != model_bytes(*flags, "-C", 1)
    assert "resuming" in run("train", *flags, "--delta", 1, "-C", 1, *KEPT, "--resume").stderr


def test_forgetting_to_resume_keeps_the_older_checkpoint():
    run("train", *ADAM, *KEPT, "--max-iterations", 5, code=3)
    state = Path("state").read_bytes()
    assert "kept as state.previous" in run("train", *ADAM, *KEPT, "--max-iterations", 2, code=3).stderr
    assert Path("state.previous").read_bytes() == state
    run("train", *ADAM, *KEPT, "-C", 2)
    assert len(list(Path().iterdir())) == 2


def test_a_checkpoint_for_anything_else_is_refused():
    run("train", *ADAM, *KEPT)
    state = Path("state").read_bytes()
    assert "other options (C)" in run("train", *ADAM, *KEPT, "--resume", "-C", 2, code=1).stderr
    assert (
        "other data"
        in run("train", write(BINARY.read_text().replace("+1", "-1", 1)), *ADAM[1:], *KEPT, "--resume", code=1).stderr
    )
    assert Path("state").read_bytes() == state
    for damaged in (state[:-1], state[:30], state[:900] + b"x" + state[901:]):
        write(damaged, "state")
        assert "damaged" in run("train", *ADAM, *KEPT, "--resume", code=1).stderr
    assert "not a checkpoint" in run("train", *ADAM, "--checkpoint", write("notes", "notes.txt"), code=1).stderr
