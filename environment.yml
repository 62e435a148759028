# Everything that the build and the tests need, from conda-forge. docs/install.md shows how to use it.
name: sparsefit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake
  - ninja
  - bzip2
  - cli11
  - eigen
  - fast_float
  - fmt
  - libhwy
  - liblzma-devel
  - libparquet>=21
  - libutf8proc
  - nlohmann_json
  - tbb-devel
  - xxhash
  - zlib
  - zstd
  # For the tests alone.
  - catch2
  - python
  - jsonschema
  - matplotlib-base
  - mpmath
  - pandas
  - polars
  - pyarrow
  - pytest
  - scikit-learn>=1.8
