#!/usr/bin/env bash
# Installs what is missing, builds, then trains and evaluates a sample.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/dependencies.sh

install_packages "${BUILD_PACKAGES[@]}"
build build
set -x
build/sparsefit train data/customers.csv --target churned --ignore id --auto -o build/model.json
build/sparsefit evaluate build/model.json data/new.csv
