# One library per folder. Each may include only the folders above it here.
function(sparsefit_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE;APART")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX /backend/cuda/)
  add_library(sparsefit_${name} STATIC ${sources})
  target_include_directories(sparsefit_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(sparsefit_${name} PUBLIC ${arg_PUBLIC} PRIVATE fmt::fmt ${arg_PRIVATE})
  sparsefit_batch(sparsefit_${name} ${arg_APART})
endfunction()

sparsefit_library(base PRIVATE FastFloat::fast_float system::utf8proc)
sparsefit_library(runtime PUBLIC sparsefit_base PRIVATE TBB::tbb)
if(MPI_CXX_FOUND)
  sparsefit_library(mpi PUBLIC sparsefit_runtime PRIVATE MPI::MPI_CXX)
endif()
sparsefit_library(data PUBLIC sparsefit_runtime)
sparsefit_library(spec PUBLIC sparsefit_base)
sparsefit_library(model PUBLIC sparsefit_data sparsefit_spec)
sparsefit_library(io APART /model/ "/(binary|table)/" PUBLIC sparsefit_model
  PRIVATE TBB::tbb FastFloat::fast_float nlohmann_json::nlohmann_json
          Iconv::Iconv ZLIB::ZLIB BZip2::BZip2 LibLZMA::LibLZMA system::zstd system::xxhash)
sparsefit_library(backend PUBLIC sparsefit_model PRIVATE hwy::hwy)

# The device code is a library apart, which each program links with a runtime, so that the same objects serve the
# real runtime and the interpreter, and the rest serves a build without CUDA.
add_library(sparsefit_no_cuda OBJECT backend/cuda/no_cuda.cpp)
target_link_libraries(sparsefit_no_cuda PRIVATE sparsefit_model)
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

sparsefit_library(objective APART "/dense_(hessian|system)" PUBLIC sparsefit_backend PRIVATE Eigen3::Eigen)
sparsefit_library(solvers APART /coordinate/ PUBLIC sparsefit_objective)
sparsefit_library(fit PUBLIC sparsefit_solvers PRIVATE Eigen3::Eigen)
sparsefit_library(api PUBLIC sparsefit_fit)
sparsefit_library(config PUBLIC sparsefit_io nlohmann_json::nlohmann_json)
sparsefit_library(experiment PUBLIC sparsefit_config sparsefit_api)
sparsefit_library(cli PUBLIC sparsefit_experiment PRIVATE CLI11::CLI11 spdlog::spdlog TBB::tbb)
target_compile_definitions(sparsefit_cli PRIVATE SPARSEFIT_VERSION="${PROJECT_VERSION}")

# Highway's kernels get -O3. Most of the rest gains nothing from it, and some spends its time only in compiling.
foreach(name data io objective solvers fit api)
  target_compile_options(sparsefit_${name} PRIVATE $<$<CONFIG:Release>:-O2>)
endforeach()
foreach(name config experiment cli)
  target_compile_options(sparsefit_${name} PRIVATE $<$<CONFIG:Release>:-Og>)
endforeach()

include(api/library.cmake)
if(SPARSEFIT_PYTHON)
  include(python/module.cmake)
endif()
