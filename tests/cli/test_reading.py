import bz2
import gzip
import lzma
import os
import subprocess
from pathlib import Path

import pytest

from program import model_bytes, report, run, train, write, write_clicks

CLEAN = "1 1:1 3:0.5\n-1 2:5 3:1\n1 1:2\n-1\n-1 2:1 4:1\n"


def zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


COMPRESSORS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress, "zstd": zstd}

SAME_AS_CLEAN = {
    "unsorted ids": CLEAN.replace("1:1 3:0.5", "3:0.5 1:1"),
    "tabs": CLEAN.replace(" ", "\t"),
    "runs of spaces": CLEAN.replace(" ", "   "),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "leading and trailing space": " " + CLEAN.replace("\n", " \n "),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "no final newline": CLEAN.rstrip(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order marks": "\ufeff" + CLEAN.replace("\n-1 2:5", "\n\ufeff-1 2:5"),
    "UTF-16 little-endian": ("\ufeff# 𝄞\n" + CLEAN).encode("utf-16-le"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "compressed UTF-16": gzip.compress(CLEAN.encode("utf-16")),
    "comments": "# title\n" + CLEAN.replace("0.5", "0.5 # 9:9").replace("1:2", "1:2#x").replace("-1\n", "-1#\n"),
    "a comment after a point": CLEAN.replace("1:2", "1:2.#x"),
    "qid": CLEAN.replace("1 1:1", "1 qid:123456789012345678901234567890 1:1"),
    "two counts": "5 4\n" + CLEAN,
    "three counts": "# rows, features, labels\n5 4 2\n" + CLEAN,
    "explicit zeros": CLEAN.replace("1 1:2", "1 1:2 2:0 9:0.0 10:-0 11:1e-999"),
    "spellings of numbers": "1 1:+1 3:.5\n-1 2:5. 3:1E+00\n+1 1:2e0\n-1.0\n-1e0 2:1.0 4:1e0\n",
    **{name: compress(CLEAN.encode()) for name, compress in COMPRESSORS.items()},
    **{f"joined {name}": pack(CLEAN[:15].encode()) + pack(CLEAN[15:].encode()) for name, pack in COMPRESSORS.items()},
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_variant_gives_the_same_model(name):
    expected = model_bytes(write(CLEAN))
    assert model_bytes(write(SAME_AS_CLEAN[name])) == expected
    assert model_bytes("-", stdin=Path("data.svm").read_bytes()) == expected


def test_several_files_and_any_locale():
    first, second = write(CLEAN[:22], "a"), write(gzip.compress(CLEAN[23:].encode()), "b")
    assert model_bytes(first, second, env=os.environ | {"LC_ALL": "de_DE.UTF-8"}) == model_bytes(write(CLEAN))


@pytest.mark.parametrize("name", COMPRESSORS)
def test_compressed_data_of_many_windows(name):
    plain = write_clicks(8000)
    packed = COMPRESSORS[name](Path(plain).read_bytes())
    assert report("inspect", write(packed)) == report("inspect", plain)
    assert f"the {name} stream is truncated" in run("inspect", write(packed[:-3]), code=1).stderr
    assert "data.svm:" in run("inspect", write(packed[:5000] + b"damage" + packed[5006:]), code=1).stderr


def test_repeated_ids_are_summed_with_one_warning():
    repeated = CLEAN.replace("2:5 3:1", "2:2 3:1 2:3").replace("1 1:2", "1 1:1 1:1 8:1 8:-1")
    assert model_bytes(write(repeated)) == model_bytes(write(CLEAN))
    log = run("train", write(repeated), "--quiet").stderr
    assert log.count("warning") == 1
    assert "3 repeated" in log


def test_ids_are_kept_as_written():
    ids = [0, 2**32 + 1, 2**53, 2**53 + 1, 2**64 - 1]
    data = write("".join(f"{row % 2} {feature}:1\n" for row, feature in enumerate(ids)))
    assert train(data)[1]["features"] == [0, 2**32 + 1, 2**53, str(2**53 + 1), str(2**64 - 1)]
    assert run("predict", "model.json", data, "--threshold", 0.4).stdout.split() == ["0", "1", "0", "1", "0"]


@pytest.mark.parametrize(
    ("low", "high"), [("0", "1"), ("-1", "+1"), ("2", "4"), ("9", "10"), ("ham", "spam"), ("Z", "a"), ("C#", 'é"\\')]
)
def test_any_labels_with_the_larger_one_positive(low, high):
    for rows in (f"{high} 1:1\n{low} 1:-1\n", f"{low} 1:-1\n{high} 1:1\n"):
        _, model = train(write(rows))
        assert model["classes"] == [low, high]
        assert model["weights"][0][0] > 0
        assert run("predict", "model.json", "data.svm").stdout.split() == rows.split()[::2]


def test_a_class_is_spelled_as_it_first_appeared():
    assert train(write("+1 1:1\n1.0 1:2\n-0 2:1\n1 1:1\n0 2:2\n"))[1]["classes"] == ["-0", "+1"]


REFUSED = [
    ("1 1:1\n0 1:1 2:nan\n", "2:7: '2:nan'", "not finite"),
    ("1 1:1\n0 1:-inf\n", "2:3: '1:-inf'", "not finite"),
    ("1 1:1\nNaN 1:1\n", "2:1: 'NaN'", "not finite"),
    ("1 1:1e999\n", "1:3: '1:1e999'", "overflows"),
    ("1 1:1e308 1:1e308\n", "1:1:", "overflow"),
    ("1 18446744073709551616:1\n", "1:3: '18446744073709551616:1'", "overflows"),
    ("1 1:1\n0 1:1 2:", "2:7: '2:'", "cut off"),
    ("1 1:1\n0 1:1 23", "2:7: '23'", "cut off"),
    ("1 :1\n", "1:3: ':1'", "cut off"),
    ("1 -3:1\n", "1:3: '-3:1'", "negative"),
    ("1 1.5:1\n", "1:3: '1.5:1'", "whole number"),
    ("1 1:0x10\n", "1:3: '1:0x10'", "not a number"),
    ("1 1:0,5\n", "1:3: '1:0,5'", "decimal comma"),
    ("é\u00a01:1:1\n", "1:3: '1:1:1'", "more than one colon"),
    ("1,2 1:1\n", "1:1: '1,2'", "several labels"),
    ("1 2 1:1\n", "1:3: '2'", "second label"),
    ("1 1:1\n0 1:2\nyes 1:1\n", "3:1: 'yes'", "mixed"),
    ("My data set\n1 1:1\n0 1:2\n", "1:4: 'data'", "header"),
    ("title\n1 1:1\n0 1:2\n", "1:1: 'title'", "header"),
    ("7 4\n" + CLEAN, "1:1:", "promises 7 rows"),
    ("1,0.5,3,4,5\n", "1:1: '1,0.5,3,4,5'", "CSV"),
    ("1;0.5;3\n", "1:1: '1;0.5;3'", "CSV"),
    ("1\t0.5\t3\n", "1:3: '0.5'", "CSV"),
    (b"PK\x03\x04\x00\x00", "1:1: 'PK\\x03", "binary"),
    (b"1 1:1\n\xff\xfa 1:2\n", "2:1: '\\xff\\xfa'", "UTF-8"),
    (CLEAN.encode("utf-16")[:-1], "5:1:", "UTF-16"),
    (gzip.compress(CLEAN.encode())[:-5], "6:1:", "truncated"),
    ("1 1:1\n0 1:2 # \0\0 1:3\n", "2:9:", "NUL byte"),
    ("1:2 1:1\n", "1:1: '1:2'", "--weighted"),
    ("# nothing\n", "1:1:", "no rows"),
    ("1 1:1\n+1 1:2\n", "1:1: '1'", "only one class"),
]


@pytest.mark.parametrize(("content", "place", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_refusal_gives_place_text_and_cause(content, place, cause):
    log = run("train", write(content), code=1).stderr
    assert f"data.svm:{place}" in log
    assert cause in log


def test_bad_weights_are_refused():
    assert (
        "data.svm:2:1: '0:-1': the weight is negative"
        in run("train", write("1:1 1:1\n0:-1 1:2\n"), "--weighted", code=1).stderr
    )
    assert "has no weight" in run("train", write("1:1 1:1\n0:0 1:2\n"), "--weighted", code=1).stderr
    assert (
        "2 weights for the 5 rows" in run("train", write(CLEAN), "--row-weights", write("1\n2\n", "w"), code=1).stderr
    )
    assert "w:2:1: '-2'" in run("train", write(CLEAN), "--row-weights", write("1\n-2\n", "w"), code=1).stderr


def test_regression_targets_are_not_taken_for_classes():
    data = write("".join(f"{row / 7} 1:{row}\n" for row in range(30)))
    assert train(data)[1]["loss"] == "squared"
    assert len(train(data, "--loss", "logistic")[1]["classes"]) == 30
    assert "needs numbers" in run("train", write("a 1:1\nb 1:2\n"), "--loss", "squared", code=1).stderr
