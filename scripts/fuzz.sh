#!/usr/bin/env bash
# Usage: scripts/fuzz.sh [SECONDS [TARGET...]]. Runs each libFuzzer target for that long; ten minutes by default.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/dependencies.sh

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || targets=(libsvm table binary model checkpoint config)
install_packages "${BUILD_PACKAGES[@]}" catch2 python3 clang-19 libclang-rt-19-dev
cmake --preset fuzz --log-level=NOTICE
cmake --build --preset fuzz
# A compressed stream may ask for a window of gigabytes, which is reserved but not touched.
for target in "${targets[@]}"; do
  mkdir -p "build-fuzz/corpus/$target"
  "build-fuzz/fuzz-$target" "build-fuzz/corpus/$target" "tests/fuzz/inputs/$target" -max_total_time="$seconds" \
    -max_len=2048 -timeout=20 -malloc_limit_mb=4200 -artifact_prefix="build-fuzz/$target-" -print_final_stats=1 -verbosity=0
done
