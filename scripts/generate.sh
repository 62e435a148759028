#!/usr/bin/env bash
# Rewrites the checked-in files that derive from the options table. Usage: generate.sh [BUILD_DIR]
set -euo pipefail
cd "$(dirname "$0")/.."
for file in docs/options.md configs/{config,experiment}.schema.json; do
  name=$(basename "$file")
  "${1:-build}/sparsefit-generate" "$name" >"$file"
done
