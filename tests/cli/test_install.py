import re
import subprocess
from pathlib import Path

import pytest

from program import BUILD, ROOT, report, run, train, write


def test_the_installed_program_runs_its_examples_and_completes_its_flags():
    subprocess.run(["cmake", "--install", BUILD, "--prefix", Path("usr").resolve()], check=True)
    config = "usr/share/sparsefit/configs/binary.json"
    assert report("train", "--config", config, program="usr/bin/sparsefit")["status"] == "converged"
    assert "learning\\-rate" in Path("usr/share/man/man1/sparsefit.1").read_text()

    def complete(*words):
        script = 'source usr/share/bash-completion/completions/sparsefit; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1));'
        script += '_sparsefit sparsefit "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
        return subprocess.check_output(["bash", "-c", script, "bash", "sparsefit", *words], text=True).split()

    assert complete("pre") == ["predict"]
    assert complete("cv", "--fo") == ["--folds", "--fold-file"]
    assert complete("train", "--solver", "d") == ["dual-cd"]


@pytest.mark.skipif(not Path("/usr/share/doc/libeigen3-dev/copyright").exists(), reason="needs Debian's notices")
@pytest.mark.parametrize(("component", "package"), [("program", "sparsefit"), ("library", "libsparsefit-dev")])
def test_each_package_has_the_notices_of_the_libraries_in_it(component, package):
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", Path("usr").resolve(), "--component", component], check=True
    )
    notices = Path("usr/share/doc", package, "THIRD-PARTY-NOTICES.txt").read_text()
    for library in ("libeigen3-dev", "libhwy-dev", "libfast-float-dev", "libxxhash-dev", "nlohmann-json3-dev"):
        assert Path("/usr/share/doc", library, "copyright").read_text() in notices
    assert "TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION" in notices


@pytest.mark.skipif("sanitizers" in BUILD.name, reason="the example would need the sanitizers' runtime")
def test_the_examples_build_against_the_installed_library():
    prefix = Path("usr").resolve()
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix, "--component", "library"], check=True)
    subprocess.run(["cmake", "-S", ROOT / "examples", "-B", "example", f"-DCMAKE_PREFIX_PATH={prefix}"], check=True)
    subprocess.run(["cmake", "--build", "example"], check=True)
    done = run(program="example/example")
    train(write("1 0:1\n1 0:1 1:1\n0 1:1\n"), "-C", 10)
    chance = float(run("predict", "model.json", "data.svm", "--type", "probability").stdout.split()[0])
    assert (done.stdout, done.stderr) == (f"converged {chance:.6g}\n", "")

    table, new = ROOT / "data/customers.csv", ROOT / "data/new.csv"
    printed = dict(
        line.rsplit(" ", 1) for line in run(table, new, "own.json", program="example/table").stdout.splitlines()
    )
    roles = ["--target", "churned", "--text", "comment", "--ignore", "id"]
    search = report("cv", table, *roles, "--l1-ratio", 1, "-o", "model.json")
    best = next(point for point in search["path"] if point["C"] == search["best"]["C"])
    expected = {
        "C": best["C"],
        "log_loss": best["mean"],
        "auc": report("evaluate", "model.json", new)["auc"],
        "first": float(run("predict", "model.json", new, "--type", "probability").stdout.split()[0]),
    } | {entry["name"]: entry["weight"] for entry in report("inspect", "model.json", "--top", 1000)["largest_weights"]}
    assert printed == {name: f"{value:.6g}" for name, value in expected.items()}
    assert run("predict", "own.json", new).stdout == run("predict", "model.json", new).stdout
    for header in Path("usr/include").rglob("*.hpp"):
        assert not re.search(r"#include <\w+[/.]", header.read_text()), f"{header} needs more than the standard library"
