# Finds the libraries, and names all the missing ones at once.
set(missing_packages)

macro(sparsefit_need found package)
  if(NOT ${found})
    list(APPEND missing_packages ${package})
  endif()
endmacro()

macro(sparsefit_find name package)
  find_package(${name} QUIET ${ARGN})
  sparsefit_need(${name}_FOUND ${package})
endmacro()

# For a library that some distributions ship without a CMake package. Its target is system::NAME.
macro(sparsefit_find_plain name package)
  find_library(${name}_LIBRARY ${name})
  find_path(${name}_HEADERS ${name}.h)
  sparsefit_need(${name}_LIBRARY ${package})
  sparsefit_need(${name}_HEADERS ${package})
  add_library(system::${name} INTERFACE IMPORTED)
  target_link_libraries(system::${name} INTERFACE ${${name}_LIBRARY})
  set_property(TARGET system::${name} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${${name}_HEADERS})
endmacro()

sparsefit_find(BZip2 libbz2-dev)
sparsefit_find(CLI11 libcli11-dev)
sparsefit_find(Eigen3 libeigen3-dev NO_MODULE)
sparsefit_find(FastFloat libfast-float-dev)
sparsefit_find(fmt libfmt-dev)
sparsefit_find(hwy libhwy-dev)
sparsefit_find(Iconv libc6-dev)
sparsefit_find(LibLZMA liblzma-dev)
sparsefit_find(nlohmann_json nlohmann-json3-dev)
sparsefit_find(spdlog libspdlog-dev)
sparsefit_find(TBB libtbb-dev)
sparsefit_find(ZLIB zlib1g-dev)
sparsefit_find_plain(utf8proc libutf8proc-dev)
sparsefit_find_plain(xxhash libxxhash-dev)
sparsefit_find_plain(zstd libzstd-dev)
if(SPARSEFIT_PYTHON)
  sparsefit_find(Python python3-dev 3.10 COMPONENTS Interpreter Development.Module)
endif()

if(missing_packages)
  list(REMOVE_DUPLICATES missing_packages)
  list(JOIN missing_packages " " names)
  message(FATAL_ERROR " Some system packages are missing. On Debian or Ubuntu, run:\n"
                      "   sudo apt-get install ${names}\n"
                      " Elsewhere, environment.yml lists them for conda.")
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX QUIET)
