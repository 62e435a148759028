import subprocess
from pathlib import Path

from program import BUILD, report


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
    assert complete("cv", "--fo") == ["--folds"]
    assert complete("train", "--solver", "d") == ["dual-cd"]
