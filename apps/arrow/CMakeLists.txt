# sparsefit-arrow decodes Parquet and Arrow files. It is compiled if Arrow's library is here, and is else a script for
# pyarrow. This folder can be built by itself, to give an installed sparsefit the compiled one.
cmake_minimum_required(VERSION 3.22)
project(sparsefit-arrow LANGUAGES CXX)
include(GNUInstallDirs)

find_package(Parquet CONFIG QUIET)
if(Parquet_FOUND AND Parquet_VERSION VERSION_GREATER_EQUAL 21)
  add_executable(sparsefit-arrow with_library.cpp)
  target_compile_features(sparsefit-arrow PRIVATE cxx_std_20)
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
