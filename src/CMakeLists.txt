# One library per folder. Each may include only the folders above it here. batches.cmake explains the level and APART.
# The files that match HOT are compiled at O2 whatever the level.
function(sparsefit_library name level)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" HOT "PUBLIC;PRIVATE;APART")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX ^backend/cuda/)
  if(arg_HOT)
    set(hot ${sources})
    list(FILTER hot INCLUDE REGEX ${arg_HOT})
    list(REMOVE_ITEM sources ${hot})
    add_library(sparsefit_${name}_hot OBJECT ${hot})
    target_link_libraries(sparsefit_${name}_hot PRIVATE ${arg_PUBLIC} ${arg_PRIVATE})
    sparsefit_batch(sparsefit_${name}_hot O2)
    list(APPEND sources $<TARGET_OBJECTS:sparsefit_${name}_hot>)
  endif()
  add_library(sparsefit_${name} STATIC ${sources})
  target_include_directories(sparsefit_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(sparsefit_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  sparsefit_batch(sparsefit_${name} ${level} ${arg_APART})
endfunction()

sparsefit_library(base O3 PRIVATE FastFloat::fast_float system::utf8proc system::xxhash)
sparsefit_library(cells O2 PUBLIC sparsefit_base PRIVATE system::utf8proc)
sparsefit_library(runtime O2 PUBLIC sparsefit_base PRIVATE TBB::tbb)
if(MPI_CXX_FOUND)
  sparsefit_library(mpi O2 PUBLIC sparsefit_runtime PRIVATE MPI::MPI_CXX)
endif()
sparsefit_library(data O3 PUBLIC sparsefit_runtime)
sparsefit_library(spec O2 PUBLIC sparsefit_base)
sparsefit_library(terms O2 PUBLIC sparsefit_cells sparsefit_data)
sparsefit_library(model O2 PUBLIC sparsefit_terms sparsefit_spec)
sparsefit_library(io O2 APART "/model/|/json.cpp" "/(binary|delimited|frames|survey|table)/" PUBLIC sparsefit_model
  PRIVATE TBB::tbb FastFloat::fast_float Iconv::Iconv ZLIB::ZLIB BZip2::BZip2 LibLZMA::LibLZMA system::zstd)
# Targets are built in the order of their making. This one has many short units, which keep all cores busy at the end.
cmake_language(DEFER CALL sparsefit_library backend O3 PUBLIC sparsefit_model PRIVATE hwy::hwy)

# The device code is a library apart, which each program links with a runtime, so that the same objects serve the
# real runtime and the interpreter, and the rest serves a build without CUDA.
add_library(sparsefit_no_cuda OBJECT backend/cuda/no_cuda.cpp)
target_link_libraries(sparsefit_no_cuda PRIVATE sparsefit_model)
sparsefit_batch(sparsefit_no_cuda O2)
add_library(sparsefit_device INTERFACE)
if(SPARSEFIT_HAS_CUDA)
  file(GLOB kernels CONFIGURE_DEPENDS backend/cuda/*.cu)
  if(SPARSEFIT_BATCHES) # CMake makes batches of CUDA files only from 3.31 on
    list(JOIN kernels "\"\n#include \"" includes)
    set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels.cu)
    file(CONFIGURE OUTPUT ${kernels} CONTENT "#include \"${includes}\"\n")
  endif()
  add_library(sparsefit_cuda OBJECT ${kernels})
  target_link_libraries(sparsefit_cuda PRIVATE sparsefit_model)
  target_compile_options(sparsefit_cuda PRIVATE --fmad=false --no-compress -Xcompiler=-ffp-contract=off
                                                $<$<BOOL:${SPARSEFIT_WERROR}>:--Werror=all-warnings>)
  target_sources(sparsefit_device INTERFACE $<TARGET_OBJECTS:sparsefit_cuda>)
  target_link_libraries(sparsefit_device INTERFACE CUDA::cudart_static)
else()
  target_sources(sparsefit_device INTERFACE $<TARGET_OBJECTS:sparsefit_no_cuda>)
endif()

sparsefit_library(objective O2 APART /systems/dense_ PUBLIC sparsefit_backend PRIVATE Eigen3::Eigen)
sparsefit_library(solvers O2 APART /coordinate/ PUBLIC sparsefit_objective)
sparsefit_library(fit O2 PUBLIC sparsefit_solvers)
sparsefit_library(api O2 PUBLIC sparsefit_fit)
sparsefit_library(config Og PUBLIC sparsefit_io nlohmann_json::nlohmann_json)
sparsefit_library(experiment Og HOT "/scoring/|/search/(fold|group|path_(fitter|weights))|label_doubts"
  PUBLIC sparsefit_config sparsefit_api)
sparsefit_library(cli Og HOT prediction_format
  PUBLIC sparsefit_experiment PRIVATE CLI11::CLI11 spdlog::spdlog TBB::tbb)
target_compile_definitions(sparsefit_cli PRIVATE SPARSEFIT_VERSION="${PROJECT_VERSION}")

include(api/library.cmake)
if(SPARSEFIT_PYTHON)
  include(python/module.cmake)
endif()
