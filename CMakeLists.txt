cmake_minimum_required(VERSION 3.22)
project(
  sparsefit
  VERSION 0.1.0
  DESCRIPTION "Fast, certified sparse logistic and linear regression"
  LANGUAGES CXX)

option(SPARSEFIT_TESTS "Build the tests" OFF)
option(SPARSEFIT_FUZZ "Link the tests' fuzz targets with libFuzzer" OFF)
option(SPARSEFIT_BENCHMARKS "Build the kernel benchmarks" OFF)
set(SPARSEFIT_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO for when nvcc is found")
option(SPARSEFIT_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(src/backend/cuda/toolchain.cmake)

find_package(BZip2 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(Iconv REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX QUIET)

# Compensated sums need every rounding to happen where the source says: no contraction, no fast-math.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-fno-trapping-math;-fno-semantic-interposition;-Wall;-Wextra;-Wshadow>"
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>" # false alarms in std::string (GCC bug 105329)
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${SPARSEFIT_WERROR}>>:-Werror>")
add_link_options(LINKER:--as-needed)

add_subdirectory(src)
add_subdirectory(apps)
if(SPARSEFIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
