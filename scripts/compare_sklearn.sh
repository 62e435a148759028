#!/usr/bin/env bash
# Installs scikit-learn into .venv if need be, then runs compare_sklearn.py with these arguments.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
(
  cd "$root"
  source scripts/dependencies.sh
  install_python_packages scripts/requirements/sklearn.txt
)
exec "$root/.venv/bin/python" "$root/scripts/compare_sklearn.py" "$@"
