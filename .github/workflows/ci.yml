name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
      - run: .venv/bin/python scripts/check_headers.py build
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: build/wheels
  cuda:
    runs-on: ubuntu-latest
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test.sh -DSPARSEFIT_CUDA=ON
  conda: # reads Parquet through Arrow's C++ library, where the others use pyarrow
    runs-on: ubuntu-latest
    container: condaforge/miniforge3
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: conda env create --quiet -f environment.yml
      - run: conda run -n sparsefit cmake -S . -B build -G Ninja
      - run: conda run -n sparsefit cmake --build build --target sparsefit sparsefit-arrow
      - run: ldd build/sparsefit-arrow | grep libparquet
      - run: conda run -n sparsefit python -m pytest -q tests/cli/test_arrow_files.py
  sanitizers:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: scripts/sanitize.sh
  arm:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test_arm.sh -DSPARSEFIT_WERROR=ON
