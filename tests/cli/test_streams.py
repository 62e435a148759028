"""Bytes arrive whole through encodings, compression and pipes."""

import gzip
import os
import resource
import subprocess
import time
from pathlib import Path

import pytest

from program import BINARY, SPARSEFIT, model_bytes, run, train, write

TABLE = "x,y\n" + "\n".join(f"{i % 7},{['yes', 'no'][i % 2]}" for i in range(60))


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (TABLE.encode("cp1258"), ["--encoding", "windows-1258"]),
        (("\ufeff" + TABLE).encode("utf-32-le"), ["--encoding", "utf-32"]),
        (("\ufeff" + TABLE).encode("utf-32-be"), []),
    ],
    ids=["a letter held back", "named UTF-32", "marked UTF-32"],
)
def test_a_recoded_file_gives_the_same_weights(content, flags):
    clean = train(write(TABLE, "clean.csv"), "--target", "y")[1]
    model = train(write(content, "other.csv"), "--target", "y", *flags)[1]
    assert (model["classes"], model["weights"]) == (clean["classes"], clean["weights"])


def test_an_encoding_whose_bytes_stand_for_many_letters():
    ligatures = write(b"x,y\n1,a\n2," + b"\x82" * 50 + b"\n", "data.csv")
    assert train(ligatures, "--target", "y", "--encoding", "TSCII")[1]["classes"][1] == "ஸ்ரீ" * 50


@pytest.mark.parametrize(
    ("text", "mark", "flags"),
    [
        ("1 1:1\n0 1:2\n" * 50, b":", []),
        ("1 1:1\n0 1:2\n" * 10**5, b":", []),
        (TABLE + "\n1,no" * 10**5, b",", ["--target", "y"]),
    ],
    ids=["small", "large", "table"],
)
def test_damaged_compression_is_not_taken_for_a_slip_in_the_text(text, mark, flags):
    packed = bytearray(gzip.compress(text.encode(), 0, mtime=0))
    packed[packed.index(mark, 100)] ^= 1
    assert "the gzip stream is damaged" in run("train", write(bytes(packed)), *flags, code=1).stderr
    if len(text) < 1000:
        assert "the gzip stream is damaged" in run("train", "-", stdin=bytes(packed), code=1).stderr


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_slow_reader_of_a_non_blocking_pipe_gets_every_line(stream):
    train(BINARY)
    commands = {
        "stdout": ["predict", "model.json", write("1 1:1\n" * 50_000)],
        "stderr": ["train", BINARY, "--solver", "adam", "--epochs", "2000", "-v"],
    }
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with subprocess.Popen([SPARSEFIT, *commands[stream]], **{stream: writer}) as process, os.fdopen(reader) as lines:
        os.close(writer)
        time.sleep(0.5)
        count = len(lines.readlines())
    assert (process.returncode, count) == (0, len(getattr(run(*commands[stream]), stream).splitlines()))


def test_a_slow_writer_of_a_non_blocking_pipe_is_waited_for():
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    with subprocess.Popen([SPARSEFIT, "train", "-", "-o", "piped.json"], stdin=reader), os.fdopen(writer, "w") as pipe:
        os.close(reader)
        time.sleep(0.2)
        pipe.write(BINARY.read_text())
    assert Path("piped.json").read_bytes() == model_bytes(BINARY)


def test_a_piped_table_is_kept_in_the_temporary_folder():
    Path("scratch").mkdir()
    os.utime("scratch", (0, 0))
    keywords = {"stdin": TABLE.encode(), "env": os.environ | {"TMPDIR": "scratch"}}
    run("train", "-", "--target", "y", **keywords)
    assert Path("scratch").stat().st_mtime > 0
    keywords["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))
    assert "space in TMPDIR" in run("train", "-", "--target", "y", code=1, **keywords).stderr
