import gzip
import resource
from pathlib import Path

import pytest

from program import BINARY, MULTICLASS, REGRESSION, model_bytes, report, run, train, write, write_clicks


def convert(*arguments, **keywords):
    run("convert", *arguments, "-o", "data.bin", **keywords)
    return "data.bin"


@pytest.mark.parametrize("flags", [[BINARY], [MULTICLASS], [REGRESSION, "--loss", "squared"]])
def test_every_command_gives_the_same_result_as_from_the_text(flags):
    text, options = flags[0], flags[1:]
    binary = convert("-", stdin=gzip.compress(text.read_bytes()))
    assert model_bytes(binary, text, binary, *options) == model_bytes(text, text, text, *options)
    assert model_bytes(binary, *options) == model_bytes(text, *options)
    for command in (["predict", "model.json"], ["evaluate", "model.json"], ["inspect"]):
        assert run(*command, binary).stdout == run(*command, text).stdout
    assert report("cv", binary, *options, "--points", 3)["path"] == report("cv", text, *options, "--points", 3)["path"]


@pytest.mark.parametrize("late", ["1", "0.5", "0.1"])
def test_weights_and_values_that_widen_late_survive(late):
    text = write(Path(write_clicks(6000)).read_text() + f"1:2.5 18446744073709551615:{late}\n")
    first = Path(convert(text, "--weighted", "--threads", 1)).read_bytes()
    assert Path(convert(text, "--weighted", "--threads", 3)).read_bytes() == first
    assert model_bytes("data.bin") == model_bytes(text, "--weighted")


def test_a_damaged_or_newer_file_is_refused_by_name():
    whole = Path(convert(BINARY)).read_bytes()
    for cut in (8, 40, 5000, len(whole) - 1):
        assert (
            "bad.bin: the binary data file is truncated" in run("inspect", write(whole[:cut], "bad.bin"), code=1).stderr
        )
    for place in [*range(16, 96, 8), *range(100, len(whole), 4001), len(whole) - 1]:
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        assert "bad.bin: the binary data file is" in run("train", write(flipped, "bad.bin"), code=1).stderr
    assert "Upgrade" in run("train", write(whole[:8] + b"\4" + whole[9:], "bad.bin"), code=1).stderr
    assert "cannot be piped" in run("train", "-", stdin=whole, code=1).stderr


def test_a_failed_conversion_leaves_nothing():
    for limit in (1000, 100_000):  # too small for a scratch file; too small for the output
        convert(BINARY, code=1, preexec_fn=lambda size=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
    convert("-", stdin=BINARY.read_bytes() + b"1 x\n", code=1)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("solver", ["auto", "dual-cd", "lbfgs", "newton", "gd", "prox", "adam"])
def test_a_file_larger_than_memory_reaches_the_same_objective(solver):
    flags = [convert(write_clicks(8000, value=lambda generator: 0.3)), "-C", 0.1, "--solver", solver]
    done = run("train", *flags, "--memory", "400K", "-o", "paged.json")
    assert "reads it from the file" in done.stderr
    paged, whole = report("inspect", "paged.json")["training"], train(*flags)[0]
    assert paged["objective"] == pytest.approx(whole["objective"], rel=2e-3 if solver == "adam" else 1e-6)
    assert model_bytes(*flags, "--memory", "400K", "--threads", 5) == Path("paged.json").read_bytes()
    assert sorted(path.name for path in Path().iterdir()) == ["clicks.svm", "data.bin", "model.json", "paged.json"]


def test_what_does_not_fit_says_what_to_do():
    assert "sparsefit convert" in run("train", BINARY, "--memory", "50K", code=1).stderr
    assert "Use --solver lbfgs" in run("train", convert(BINARY), "--memory", "50K", "--solver", "cd", code=1).stderr
    assert report("train", "data.bin", "--memory", "50K", "--l1-ratio", 1)["solver"] == "lbfgs"
    assert "not a size" in run("train", "missing", "--memory", "lots", code=2).stderr
