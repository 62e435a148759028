#!/usr/bin/env bash
# Runs the tests under AddressSanitizer and UndefinedBehaviorSanitizer, and concurrent fits under ThreadSanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/dependencies.sh

install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
install_python_packages scripts/requirements/test.txt

cmake --preset sanitizers --log-level=NOTICE -DPython_EXECUTABLE="$PWD/.venv/bin/python"
cmake --build --preset sanitizers --parallel "$(nproc)"
ctest --preset sanitizers --parallel "$(nproc)"

cmake --preset threads --log-level=NOTICE -DPython_EXECUTABLE="$PWD/.venv/bin/python"
cmake --build --preset threads --parallel "$(nproc)"
# Older ThreadSanitizers fail to start under the address randomisation of newer kernels.
setarch --addr-no-randomize build-threads/concurrent-fits
