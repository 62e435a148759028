#!/usr/bin/env bash
# Gathers what a machine with only an NVIDIA driver and Python needs to check and time the CUDA back end.
# Usage: bundle_gpu_check.sh BUILD_DIR OUT_DIR [--interpreter]. Then, there: python3 OUT_DIR/gpu_check.py
set -euo pipefail
if (($# < 2)); then
  sed -n 's/^# //p' "$0" | head -2 >&2
  exit 2
fi
build=$1 out=$2 suffix=
[[ ${3:-} != --interpreter ]] || suffix=-sim

mkdir -p "$out/lib"
for program in sparsefit gpu-tests sparsefit-gpu-sweep; do
  if [[ ! -x $build/$program$suffix ]]; then
    echo "$build/$program$suffix is missing. Run scripts/test.sh on a machine with nvcc first." >&2
    exit 1
  fi
  strip -o "$out/$program" "$build/$program$suffix"
  # Every library but the C library, which must match that machine's loader.
  ldd "$out/$program" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread)\.so/ {print $3}' | xargs cp -L -t "$out/lib"
done
cp "$(dirname "$0")"/gpu_{check,peers}.py "$out"

# compute-sanitizer comes with the toolkit, not with the driver.
toolkit=$(dirname "$(readlink -f "$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)")")/..
if [[ -z $suffix && -d $toolkit/compute-sanitizer ]]; then
  mkdir -p "$out/sanitizer"
  find "$toolkit/compute-sanitizer" -maxdepth 1 -type f -exec cp -t "$out/sanitizer" {} +
fi
du -sh "$out"
