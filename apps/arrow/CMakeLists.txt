# sparsefit-arrow decodes Parquet and Arrow files. It is compiled if Arrow's library is here, and is else a script for
# pyarrow. This folder can be built by itself, to give an installed sparsefit the compiled one.
cmake_minimum_required(VERSION 3.22)
project(sparsefit-arrow LANGUAGES CXX)
include(GNUInstallDirs)
set(CMAKE_CXX_STANDARD 20)

find_package(Parquet CONFIG QUIET)
if(Parquet_FOUND AND Parquet_VERSION VERSION_GREATER_EQUAL 21)
  # An active conda environment may have an Arrow that needs a newer C++ runtime than this compiler's.
  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_LIBRARIES Parquet::parquet_shared)
  check_cxx_source_compiles("#include <parquet/types.h>
    int main() { return parquet::TypeToString(parquet::Type::INT32).empty(); }" SPARSEFIT_ARROW_LINKS)
endif()
if(Parquet_FOUND AND SPARSEFIT_ARROW_LINKS)
  add_executable(sparsefit-arrow with_library.cpp)
  target_link_libraries(sparsefit-arrow PRIVATE Parquet::parquet_shared)
  set_target_properties(sparsefit-arrow PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS sparsefit-arrow COMPONENT program)
  return()
endif()

install(PROGRAMS with_pyarrow.py TYPE BIN RENAME sparsefit-arrow COMPONENT program)
if(SKBUILD) # pip then points its first line at the environment's Python
  install(PROGRAMS with_pyarrow.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME sparsefit-arrow COMPONENT python)
endif()
set(python python3)
if(Python_EXECUTABLE)
  set(python ${Python_EXECUTABLE})
endif()
file(GENERATE OUTPUT ${CMAKE_BINARY_DIR}/sparsefit-arrow
     CONTENT "#!/bin/sh\nexec \"${python}\" \"${CMAKE_CURRENT_SOURCE_DIR}/with_pyarrow.py\"\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
