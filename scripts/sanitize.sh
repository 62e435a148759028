#!/usr/bin/env bash
# Runs the tests under AddressSanitizer and UndefinedBehaviorSanitizer, and concurrent fits under ThreadSanitizer.
# scripts/test.sh must have run first, because it installs what they need.
set -euo pipefail
cd "$(dirname "$0")/.."

cmake --preset sanitizers --log-level=NOTICE -DPython_EXECUTABLE="$PWD/.venv/bin/python"
cmake --build --preset sanitizers --parallel "$(nproc)"
ctest --preset sanitizers --parallel "$(nproc)"

cmake --preset threads --log-level=NOTICE -DPython_EXECUTABLE="$PWD/.venv/bin/python"
cmake --build --preset threads --parallel "$(nproc)"
# Older ThreadSanitizers fail to start under the address randomisation of newer kernels.
setarch --addr-no-randomize build-threads/concurrent-fits
