"""Run by a new environment's Python: the installed package and command work, on their own libraries alone."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet

import sparsefit

# What the manylinux standard lets a wheel take from the system.
SYSTEM = r"lib(c|m|dl|rt|pthread|z|gcc_s|stdc\+\+)\.so"

programs = [*Path(sys.prefix).glob("lib/*/site-packages/sparsefit*/**/*")]
programs = [path for path in programs if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]
assert {"sparsefit", "_core"} <= {path.name.partition(".")[0] for path in programs}, programs
for program in (path for path in programs if path.parent.suffix != ".libs"):
    for name, place in re.findall(r"(\S+) => (\S+)", subprocess.check_output(["ldd", program], text=True)):
        assert place.startswith(sys.prefix) or re.match(SYSTEM, name), f"{program} takes {name} from {place}"

(notices,) = Path(sys.prefix).glob("lib/*/site-packages/sparsefit-*.dist-info/licenses/THIRD-PARTY-NOTICES.txt")
titles = re.findall(r"^======== (.*) ========$", notices.read_text(), re.MULTILINE)
assert "no copy of its notice" not in notices.read_text()
for name in ["nanobind", *(path.name.partition("-")[0] for path in programs if path.parent.suffix == ".libs")]:
    assert any(title.startswith(name) for title in titles), f"the wheel has no notice for {name}"

x, y = sparsefit.load_libsvm(sys.argv[1])
model = sparsefit.LogisticRegression().fit(x, y)
model.save("model.json")
labels = subprocess.check_output([Path(sys.prefix, "bin", "sparsefit"), "predict", "model.json", sys.argv[1]])
assert [*map(float, labels.split())] == model.predict(x).tolist()

pyarrow.parquet.write_table(pyarrow.table({"x": [1.5, 2.5, 3.5], "y": ["a", "b", "a"]}), "rows.parquet")
command = [Path(sys.prefix, "bin", "sparsefit"), "inspect", "rows.parquet", "--target", "y", "--json"]
assert json.loads(subprocess.check_output(command, env={"PATH": "/nowhere"}))["rows"] == 3
print("The wheel works.")
