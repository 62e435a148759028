"""The program among other processes: terminals, signals, pipes and disks."""

import contextlib
import json
import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from program import BINARY, BUILD, SPARSEFIT, report, run, train, write, write_clicks

ENDLESS = [SPARSEFIT, "train", BINARY, "--solver", "adam", "--epochs", "1000000000", "--max-iterations", "1000000000"]


def on_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    variables = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | {"TERM": "xterm"} | environment
    with subprocess.Popen([SPARSEFIT, *arguments], stdout=subprocess.DEVNULL, stderr=theirs, env=variables):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_a_progress_line_and_colour():
    shown = on_terminal("train", BINARY, "--epochs", "1")
    assert "\rreading:" in shown
    assert ": iteration 0, objective" in shown
    assert "\x1b[" in shown
    assert "\x1b" not in on_terminal("train", BINARY, "--epochs", "1", NO_COLOR="1")


def test_logs_are_plain_elsewhere_and_follow_the_verbosity():
    usual = run("train", BINARY).stderr
    assert "no model was written" in usual
    assert not {"\r", "\x1b"} & set(usual)
    assert "iteration 1," not in usual
    assert "iteration 1," in run("train", BINARY, "--verbose").stderr
    assert run("train", BINARY, "--quiet").stderr == ""


def test_the_report_has_every_promised_field():
    result = report("train", BINARY)
    fields = "status solver device objective gap certified iterations rows features nonzeros"
    assert {*fields.split(), "seconds", "history", "validation", "config"} <= set(result)
    assert set(result["seconds"]) == {"read", "fit", "write", "total"}
    assert result["history"][-1] | {"seconds": 0} == {
        "iteration": result["iterations"],
        "seconds": 0,
        "objective": result["objective"],
        "gap": result["gap"],
    }


def signal_during_fit(number, *flags, action=signal.SIG_DFL):
    def set_actions():
        for other in (signal.SIGINT, signal.SIGHUP):
            signal.signal(other, action)

    with subprocess.Popen(
        [*ENDLESS, *flags, "-v", "--json", "-o", "model.json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=set_actions,
    ) as process:
        while b"iteration 3," not in (line := process.stderr.readline()):
            assert line
        process.send_signal(number)
        output = process.communicate(timeout=60)[0]
    return process.returncode, output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_the_best_model_and_the_older_one_and_ends_the_program(number):
    write("old", "model.json")
    code, output = signal_during_fit(number)
    assert (code, Path("model.previous.json").read_text()) == (-number, "old")
    assert json.loads(output)["status"] == "interrupted"
    assert report("evaluate", "model.json", BINARY)["log_loss"] < 0.69


def test_an_ignored_signal_stays_ignored():
    code, output = signal_during_fit(signal.SIGINT, "--epochs", "3000", action=signal.SIG_IGN)
    assert (code, json.loads(output)["status"]) == (0, "finished")


def test_a_signal_while_reading_ends_the_program_at_once():
    with subprocess.Popen([SPARSEFIT, "train", "-"], stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"1 1:1\n" * 100_000)  # more than the pipe holds
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM


def test_a_killed_run_leaves_the_old_model_and_nothing_else():
    write("old", "model.json")
    signal_during_fit(signal.SIGKILL)
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("model.json", "old")]


@pytest.mark.parametrize("output", ["no/such/folder/model.json", ".", "/proc/model.json"])
def test_the_output_path_is_checked_before_reading(output):
    assert "cannot write" in run("train", "missing.svm", "-o", output, code=1).stderr


def test_a_failed_write_keeps_the_old_model():
    write("old", "model.json")
    log = run(
        "train",
        BINARY,
        "-o",
        "model.json",
        code=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)),
    ).stderr
    assert "Free some space" in log
    assert "cannot open" in run("train", "missing.svm", "-o", "model.json", code=1).stderr
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("model.json", "old")]
    assert "Free some space" in run("train", BINARY, "-o", "/dev/full", code=1).stderr


@pytest.mark.skipif("sanitizers" in BUILD.name, reason="AddressSanitizer reserves terabytes of addresses")
def test_a_limit_on_addresses_allows_many_threads_and_refuses_a_large_model():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))

    run("train", write_clicks(8000), "--threads", 500, preexec_fn=limit)
    many = write("".join(f"c{row % 3000} {row}:1\n" for row in range(30_000)))
    assert (
        "3,000 labels with 30,000 features" in run("train", many, "-o", "model.json", code=1, preexec_fn=limit).stderr
    )
    assert not Path("model.json").exists()


def test_an_output_that_is_an_input_is_refused():
    data = write(BINARY.read_text())
    Path("link").symlink_to(data)
    assert "also an input" in run("train", data, "-o", "link", code=2).stderr
    train(data)
    assert "also an input" in run("predict", "model.json", data, "-o", "./model.json", code=2).stderr
    assert Path(data).read_text() == BINARY.read_text()


def test_devices_and_links_as_outputs():
    assert "converged" in run("train", BINARY, "-o", "/dev/null").stdout
    Path("link").symlink_to("target.json")
    run("train", BINARY, "-o", "link")
    assert Path("link").is_symlink()
    assert run("train", BINARY, "-o", "/dev/stdout").stdout == Path("target.json").read_text()
