"""One failure does not cost the rest, and a file that changes under the program is noticed."""

import json
import lzma
import os
import resource
import select
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from program import BINARY, BUILD, REGRESSION, SPARSEFIT, model_bytes, report, run, train, write, write_clicks

NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def start(*arguments, **keywords):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([SPARSEFIT, *map(str, arguments)], **pipes, **keywords)


def read_until(process, text):
    while text not in (line := process.stderr.readline()):
        assert line


def long_fit(data, *more):
    """It cannot finish until its log is read, since that would overfill the pipe."""
    process = start("train", data, "--solver", "adam", "--epochs", 3000, "-v", *more)
    read_until(process, b"iteration 3,")
    return process


def test_a_failed_checkpoint_earns_one_warning():
    Path("state").mkdir()
    with long_fit(BINARY, "--checkpoint", "state/c", "-o", "model.json") as process:
        Path("state").rename("gone")
        log = process.communicate()[1]
    assert (process.returncode, log.count(b"without a new checkpoint")) == (0, 1)
    assert Path("model.json").read_bytes() == model_bytes(BINARY, "--solver", "adam", "--epochs", 3000)


def test_a_model_that_cannot_be_written_is_kept_elsewhere():
    Path("out").mkdir()
    with long_fit(BINARY, "-o", "out/model.json") as process:
        Path("out").rename("gone")
        log = process.communicate()[1].decode()
    (kept,) = Path().glob("model.rescued-*.json")
    assert process.returncode == 1
    assert f"The model was kept as {kept}" in log
    assert kept.read_bytes() == model_bytes(BINARY, "--solver", "adam", "--epochs", 3000)


def test_a_failed_report_costs_neither_the_model_nor_the_table():
    assert "chosen" in run("cv", BINARY, "-o", "model.json", "--report", "/dev/full", code=1).stdout
    assert Path("model.json").exists()


def test_a_failed_solver_gets_a_row():
    runs = report("compare", REGRESSION, "--loss", "squared", "--learning-rate", 1e200, code=1)["runs"]
    assert [one["status"] for one in runs] == ["converged"] * 6 + ["failed"]
    assert "diverged" in runs[-1]["error"]


def test_compare_leaves_out_what_cannot_page():
    run("convert", write_clicks(8000, features=50), "-o", "data.bin")
    done = run("compare", "data.bin", "--memory", "1M", "--tol", 1e-2, "--json")
    assert "cd is left out" in done.stderr
    assert len(json.loads(done.stdout)["runs"]) == 6


def test_an_impossible_cell_does_not_stop_a_grid():
    grid = {"data": str(BINARY), "grid": {"solver": ["gd", "lbfgs"], "l1_ratio": [0, 1]}}
    assert "gd cannot handle an L1 penalty" in run("run", write(grid, "e.json"), "-o", "out").stdout
    assert len(list(Path("out").glob("*.model.json"))) == 3


def test_the_room_for_classes_is_that_of_the_memory_option():
    data = write("".join(f"c{row % 300} {row}:1\n" for row in range(3000)))
    assert "Raise --memory" in run("train", data, "--memory", "10M", code=1).stderr


@needs_root
def test_replacing_a_file_keeps_its_owner():
    os.chown(write("old", "model.json"), NOBODY, NOBODY)
    train(BINARY)
    assert (Path("model.json").stat().st_uid, Path("model.json").stat().st_gid) == (NOBODY, NOBODY)


@needs_root
@pytest.mark.parametrize("is_sticky", [False, True])
def test_another_users_file(is_sticky):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o1777 if is_sticky else 0o777)
        program, data = shutil.copy(SPARSEFIT, folder), shutil.copy(BINARY, folder)
        output = Path(write("old" * 100_000, f"{folder}/model.json"))
        output.chmod(0o666)
        log = run("train", data, "-o", output, program=program, user=NOBODY, code=int(is_sticky)).stderr
        assert ("sticky" in log, "read 800 rows" in log) == (is_sticky, not is_sticky)
        assert output.stat().st_uid == 0
        assert output.read_bytes() == (b"old" * 100_000 if is_sticky else model_bytes(BINARY))


def test_a_mounted_file_is_refused_before_reading():
    script = f"mount --bind {write('old', 'a')} {write('', 'b')} || exit 77; {SPARSEFIT} train missing.svm -o b"
    done = subprocess.run(["unshare", "--map-root-user", "--mount", "sh", "-c", script], capture_output=True, text=True)
    if done.returncode == 77 or "unshare" in done.stderr:
        pytest.skip("this user may not mount")
    assert "the file itself is mounted" in done.stderr


@pytest.mark.parametrize("change", ["cut", "overwrite"])
def test_a_mapped_file_that_changes(change):
    run("convert", BINARY, "-o", "data.bin")
    with long_fit("data.bin", "-o", "model.json") as process:
        with Path("data.bin").open("r+b") as file:
            file.truncate(0) if change == "cut" else file.write(b"\xff" * 20_000)
        log = process.communicate()[1]
    assert process.returncode == 1
    assert b"data.bin: the file changed" in log
    assert not Path("model.json").exists()


def test_a_text_file_that_shrinks():
    train(BINARY)
    with start("predict", "model.json", write("1 1:1\n" * 3_000_000), "--threads", 2) as process:
        process.stdout.readline()
        os.truncate("data.svm", 6_000_000)
        log = process.communicate()[1]
    assert process.returncode == 1
    assert b"the file shrank" in log


@pytest.mark.skipif("sanitizers" in BUILD.name, reason="AddressSanitizer reserves terabytes of addresses")
@pytest.mark.parametrize("kind", ["xz", "zstd"])
def test_a_window_that_does_not_fit_is_not_damage(kind):
    if kind == "xz":
        filters = [{"id": lzma.FILTER_LZMA2, "dict_size": 1 << 29, "mf": lzma.MF_HC3, "mode": lzma.MODE_FAST}]
        packed = lzma.compress(b"1 1:1\n0 1:2\n", filters=filters)
    else:
        packed = subprocess.run(["zstd", "--long=29"], input=b"1 1:1\n0 1:2\n", capture_output=True).stdout
    run("train", write(packed))
    log = run("train", "data.svm", code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (300 << 20,) * 2))
    assert f"out of memory for the window of the {kind} stream" in log.stderr


@pytest.mark.parametrize("threads", [1, 4])
def test_predict_answers_each_row_as_it_arrives(threads):
    train(BINARY)
    with start("predict", "model.json", "-", "--threads", threads, bufsize=0) as process:
        for _ in range(8):
            process.stdin.write(b"1 1:1\n")
            assert select.select([process.stdout], [], [], 60)[0]
            assert process.stdout.readline() in (b"+1\n", b"-1\n")
        process.stdin.write(b"1 1:x\n")
        assert process.wait(60) == 1


def test_predict_ends_quietly_with_its_reader():
    train(BINARY)
    with start("predict", "model.json", write("1 1:1\n" * 500_000)) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 128 + signal.SIGPIPE)


@pytest.mark.parametrize("solver", ["newton", "cd", "dual-cd"])
def test_a_time_limit_cuts_the_first_step_short(solver):
    data = write("".join(f"c{row % 1800} {row % 7}:1 {7 + row % 11}:1\n" for row in range(3600)))
    cut = report("train", data, "--solver", solver, "--max-seconds", 1e-9, code=3)
    assert cut["status"] == "limit"
    assert cut["passes"] < 6
