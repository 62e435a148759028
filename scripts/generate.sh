#!/usr/bin/env bash
# Rewrites the checked-in files that derive from the options table. Usage: generate.sh [BUILD_DIR]
set -euo pipefail
cd "$(dirname "$0")/.."
for file in docs/options.md configs/{config,experiment}.schema.json; do
  text=$("${1:-build}/sparsefit-generate" "$(basename "$file")") # first, so that a failure keeps the file
  printf '%s\n' "$text" >"$file"
done
