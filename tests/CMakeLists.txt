find_package(Catch2 REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)

function(sparsefit_test_objects name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_library(${name} OBJECT ${sources} ${ARGN})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC sparsefit_api sparsefit_io Catch2::Catch2 TBB::tbb)
  sparsefit_batch(${name} Og catch_main)
endfunction()

# The kernel tests are compiled once and linked for every device.
sparsefit_test_objects(kernel_tests kernels support/catch_main.cpp support/fixtures.cpp)
sparsefit_test_objects(unit_tests unit support/cpu_device.cpp)
add_executable(cpu-tests)
target_link_libraries(cpu-tests PRIVATE kernel_tests unit_tests sparsefit_no_cuda)
add_test(NAME cpu COMMAND cpu-tests)
add_test(NAME cpu-baseline COMMAND cpu-tests)
add_test(NAME cpu-avx2 COMMAND cpu-tests)
set_tests_properties(cpu-avx2 PROPERTIES ENVIRONMENT SPARSEFIT_SIMD=avx2)
set_tests_properties(cpu-baseline PROPERTIES ENVIRONMENT SPARSEFIT_SIMD=off)

# A program of its own, so that ThreadSanitizer needs to build little else.
add_executable(concurrent-fits api/concurrent_fits.cpp)
target_link_libraries(concurrent-fits PRIVATE sparsefit_api sparsefit_no_cuda)
sparsefit_batch(concurrent-fits Og)
add_test(NAME concurrent-fits COMMAND concurrent-fits)

include(fuzz/targets.cmake)
if(SPARSEFIT_HAS_CUDA)
  include(gpu/tests.cmake)
endif()

# These run the real programs. Tests run side by side, where BLAS's idle threads would spin.
set(environment SPARSEFIT_BUILD=${PROJECT_BINARY_DIR} OPENBLAS_NUM_THREADS=1)
file(GLOB command_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(file ${command_tests})
  get_filename_component(name ${file} NAME_WE)
  string(REPLACE test_ cli- name ${name})
  add_test(NAME ${name} COMMAND Python::Interpreter -m pytest -q ${file} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS cli ENVIRONMENT "${environment}")
endforeach()
if(SPARSEFIT_PYTHON)
  add_test(NAME python COMMAND Python::Interpreter -m pytest -q tests/python WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES COST 60 ENVIRONMENT
                                         "${environment};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()
set_tests_properties(cli-elsewhere cli-hard_problems cli-solvers cli-dense_problems PROPERTIES COST 60) # the longest start first
