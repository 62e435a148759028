cmake_minimum_required(VERSION 3.22)
project(
  sparsefit
  VERSION 0.1.0
  DESCRIPTION "Fast, certified sparse logistic and linear regression"
  LANGUAGES CXX)

option(SPARSEFIT_TESTS "Build the tests" OFF)
option(SPARSEFIT_PYTHON "Build the Python package" OFF)
option(SPARSEFIT_FUZZ "Link the tests' fuzz targets with libFuzzer" OFF)
option(SPARSEFIT_BENCHMARKS "Build the kernel benchmarks" OFF)
set(SPARSEFIT_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO for when nvcc is found")
option(SPARSEFIT_PACKAGE "Build for other machines: CUDA machine code for the common cards, not for the local one" OFF)
option(SPARSEFIT_BATCHES "Compile the files of a folder together" ON)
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

include(src/dependencies.cmake)
include(src/backend/cuda/toolchain.cmake)

# Compensated sums need every rounding to happen where the source says: no contraction, no fast-math.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-fno-trapping-math;-fno-semantic-interposition;-Wall;-Wextra;-Wshadow>"
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>" # false alarms in std::string (GCC bug 105329)
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${SPARSEFIT_WERROR}>>:-Werror>")
add_link_options(LINKER:--as-needed)

include(src/batches.cmake)
add_subdirectory(src)
add_subdirectory(apps)
if(SPARSEFIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
