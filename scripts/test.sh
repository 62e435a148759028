#!/usr/bin/env bash
# Installs what is missing, builds, and runs all tests. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/dependencies.sh

install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" libbenchmark-dev libopenmpi-dev openmpi-bin
install_python_packages scripts/requirements/test.txt
build build -DSPARSEFIT_TESTS=ON -DSPARSEFIT_BENCHMARKS=ON -DSPARSEFIT_PYTHON=ON \
  -DPython_EXECUTABLE="$PWD/.venv/bin/python" "$@"
# One more than the cores, since some tests mostly wait.
ctest --test-dir build --parallel "$(($(nproc) + 1))" --output-on-failure
