# Most of a unit's time goes to parsing and instantiating library templates, which its neighbours do again. So a
# target's files are compiled as one unit, and a name in an anonymous namespace must be unique in its target.
# The headers that nearly all files use are parsed once, for all targets: a target's own copy costs as much as it saves.
if(SPARSEFIT_BATCHES)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(sparsefit_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(sparsefit_headers PRIVATE fmt::fmt)
  target_precompile_headers(
    sparsefit_headers PRIVATE <algorithm> <array> <atomic> <chrono> <cmath> <filesystem> <functional> <map> <memory>
    <numeric> <optional> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h>)
  # GCC's collector would walk a batch's gigabyte of declarations again and again.
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1000000>")
endif()

# sparsefit_batch(TARGET [PATTERN...]): the files that match a pattern form a further batch, which bounds a rebuild.
# Highway compiles a kernel file by including it again, so those stay alone.
function(sparsefit_batch target)
  if(NOT SPARSEFIT_BATCHES)
    return()
  endif()
  target_link_libraries(${target} PRIVATE fmt::fmt)
  target_precompile_headers(${target} REUSE_FROM sparsefit_headers)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    file(STRINGS ${source} is_kernel REGEX "^#define HWY_TARGET_INCLUDE")
    if(is_kernel)
      continue()
    endif()
    file(REAL_PATH ${source} path)
    file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${path})
    set(batch all)
    foreach(pattern ${ARGN})
      if(path MATCHES ${pattern})
        string(MAKE_C_IDENTIFIER ${pattern} batch)
      endif()
    endforeach()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${batch})
  endforeach()
endfunction()
