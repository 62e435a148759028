#!/usr/bin/env bash
# Builds a self-contained wheel into build/wheels, and tries it in a new environment. Arguments go to `pip wheel`.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/dependencies.sh
root=$PWD

install_packages "${BUILD_PACKAGES[@]}" python3-dev
install_python_packages scripts/requirements/wheel.txt
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
.venv/bin/pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation -w "$work" \
  -C build-dir=build-wheel -C cmake.define.SPARSEFIT_PACKAGE=ON "$@" .
rm -rf build/wheels
PATH=$root/.venv/bin:$PATH auditwheel repair -w build/wheels "$work"/*.whl

cd "$work"
python3 -m venv --without-pip fresh
"$root"/.venv/bin/pip --python fresh/bin/python install --quiet --no-compile --disable-pip-version-check \
  "$(echo "$root"/build/wheels/*.whl)[parquet]"
fresh/bin/python -I "$root/tests/wheel/try_wheel.py" "$root/data/binary.train.svm"
