add_executable(sparsefit sparsefit.cpp)
target_link_libraries(sparsefit PRIVATE sparsefit_cli)

add_executable(sparsefit-generate generate.cpp)
target_link_libraries(sparsefit-generate PRIVATE sparsefit_config)

if(SPARSEFIT_BENCHMARKS)
  find_package(benchmark REQUIRED)
  add_executable(sparsefit-bench bench.cpp ../tests/bench/batch_benchmarks.cpp ../tests/bench/streaming_benchmarks.cpp)
  target_include_directories(sparsefit-bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(sparsefit-bench PRIVATE sparsefit_backend sparsefit_io benchmark::benchmark fmt::fmt)
endif()
