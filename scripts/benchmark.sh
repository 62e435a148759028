#!/usr/bin/env bash
# Installs the peers, writes the workloads (3 GB), runs the benchmarks and updates docs/benchmarks.md.
# Usage: benchmark.sh [SECTION...] [--print-only]. WORK names the workloads' folder.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/dependencies.sh
work=${WORK:-build/workloads}

install_packages "${BUILD_PACKAGES[@]}" libbenchmark-dev liblinear-tools libopenmpi-dev openmpi-bin time wordnet-base \
  dataset-fashion-mnist r-cran-glmnet r-cran-mgcv python3-dev
install_python_packages scripts/requirements/benchmark.txt
build build -DSPARSEFIT_BENCHMARKS=ON -DSPARSEFIT_PYTHON=ON -DPython_EXECUTABLE="$PWD/.venv/bin/python"
.venv/bin/python scripts/make_workloads.py "$work"
.venv/bin/python scripts/make_tables.py "$work"
.venv/bin/python scripts/make_raw_tables.py "$work"
# It has the same module name as the ordinary LIBLINEAR, so it gets a folder of its own.
[[ -d $work/multicore ]] || .venv/bin/pip install --quiet --no-deps --target "$work/multicore" liblinear-multicore==2.50.0
# It needs an older NumPy than the other peers.
[[ -d $work/adelie ]] || .venv/bin/pip install --quiet --no-warn-conflicts --target "$work/adelie" adelie==1.1.52
PYTHONPATH=scripts:build/python .venv/bin/python -m benchmark --work "$work" "$@"
