#!/usr/bin/env bash
# Runs every linter. scripts/test.sh must have run first, because clang-tidy reads its compile commands.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/dependencies.sh

install_packages clang-format-19 clang-tidy-22 shellcheck
install_python_packages scripts/requirements/lint.txt

find src apps tests examples -regextype egrep -regex '.*\.(cpp|hpp|cu|cuh)' -print0 | xargs -0 clang-format-19 --dry-run --Werror
shellcheck --external-sources .ci/run scripts/*.sh
.venv/bin/ruff check --quiet
.venv/bin/ruff format --check --quiet
.venv/bin/mypy apps scripts src/python/sparsefit
.venv/bin/python scripts/check_layers.py
.venv/bin/python scripts/tidy.py build
