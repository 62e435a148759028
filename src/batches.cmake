# Most of a unit's time goes to parsing and instantiating library templates, which its neighbours do again. So a
# target's files are compiled as one unit, and a name in an anonymous namespace must be unique in its target.

# The headers that nearly all files use, precompiled once for all targets of a level. A target's own copy costs as much
# as it saves. One copy for all levels is worse: it brings its own level along, and GCC then optimises the units at that.
function(sparsefit_precompile level)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(sparsefit_headers_${level} OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(sparsefit_headers_${level} PRIVATE fmt::fmt)
  target_compile_options(sparsefit_headers_${level} PRIVATE $<$<CONFIG:Release>:-${level}>)
  target_precompile_headers(
    sparsefit_headers_${level} PRIVATE <algorithm> <array> <atomic> <chrono> <cmath> <filesystem> <functional> <map>
    <memory> <numeric> <optional> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h>)
  if(level STREQUAL Og)
    target_link_libraries(sparsefit_headers_Og PRIVATE nlohmann_json::nlohmann_json)
    target_precompile_headers(sparsefit_headers_Og PRIVATE <nlohmann/json.hpp>)
  endif()
endfunction()

# sparsefit_batch(TARGET LEVEL [PATTERN...]). In a release, the level is O3 for kernels, O2 for other code that passes
# over the data, and Og for code that takes longer to compile than to run. The files that match a pattern form a further
# batch, which bounds a rebuild. Highway compiles a kernel file by including it again, so those stay alone.
function(sparsefit_batch target level)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-${level}>)
  target_link_libraries(${target} PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
  if(NOT SPARSEFIT_BATCHES)
    return()
  endif()
  if(NOT TARGET sparsefit_headers_${level})
    sparsefit_precompile(${level})
  endif()
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE) # the precompiled header does not suit -fPIE
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
  target_precompile_headers(${target} REUSE_FROM sparsefit_headers_${level})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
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
