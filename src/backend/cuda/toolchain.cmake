# Sets SPARSEFIT_HAS_CUDA and, if it is on, enables the language.
set(SPARSEFIT_HAS_CUDA OFF)
if(NOT SPARSEFIT_CUDA)
  return()
endif()

find_program(SPARSEFIT_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(SPARSEFIT_NVCC AND NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${SPARSEFIT_NVCC})
endif()
if(SPARSEFIT_CUDA STREQUAL AUTO)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    return()
  endif()
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} --version OUTPUT_VARIABLE nvcc_version ERROR_QUIET)
  if(NOT nvcc_version MATCHES "release (1[2-9]|[2-9][0-9])")
    message(STATUS "Building without CUDA: C++20 needs nvcc 12 or later")
    return()
  endif()
endif()

# Machine code for the H100; other cards, and the interpreter in the tests, take the PTX.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY None) # each program names its own: the real one or the interpreter
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION) # CMake before 3.25.2 does not know the flag
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(SPARSEFIT_HAS_CUDA ON)
