add_executable(sparsefit sparsefit.cpp)
target_link_libraries(sparsefit PRIVATE sparsefit_cli sparsefit_device)

add_subdirectory(arrow)

if(MPI_CXX_FOUND)
  add_executable(sparsefit-mpi sparsefit_mpi.cpp)
  target_link_libraries(sparsefit-mpi PRIVATE sparsefit_cli sparsefit_mpi sparsefit_device)
endif()

add_executable(sparsefit-generate generate.cpp)
target_link_libraries(sparsefit-generate PRIVATE sparsefit_config sparsefit_no_cuda)
sparsefit_batch(sparsefit-generate Og)

if(SPARSEFIT_BENCHMARKS)
  find_package(benchmark REQUIRED)
  add_executable(sparsefit-bench bench.cpp ../tests/bench/batch_benchmarks.cpp ../tests/bench/streaming_benchmarks.cpp)
  target_include_directories(sparsefit-bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(sparsefit-bench PRIVATE sparsefit_backend sparsefit_io benchmark::benchmark)
  sparsefit_batch(sparsefit-bench O3)
  add_executable(sparsefit-share ../tests/bench/parallel_share.cpp)
  target_link_libraries(sparsefit-share PRIVATE sparsefit_api sparsefit_io sparsefit_no_cuda)
  target_link_options(sparsefit-share PRIVATE LINKER:--allow-multiple-definition) # its loops replace the runtime's
  sparsefit_batch(sparsefit-share O2)
  add_executable(sparsefit-methods ../tests/bench/methods.cpp)
  target_link_libraries(sparsefit-methods PRIVATE sparsefit_fit sparsefit_io sparsefit_no_cuda)
  sparsefit_batch(sparsefit-methods O2)
endif()

if(SPARSEFIT_HAS_CUDA AND SPARSEFIT_TESTS)
  add_library(gpu_sweep OBJECT gpu_sweep.cpp ../tests/bench/gpu_sweep.cpp)
  target_include_directories(gpu_sweep PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(gpu_sweep PUBLIC sparsefit_objective sparsefit_io)
  sparsefit_batch(gpu_sweep O2)
  add_executable(sparsefit-gpu-sweep)
  target_link_libraries(sparsefit-gpu-sweep PRIVATE gpu_sweep sparsefit_device)
endif()

include(install.cmake)
