function(sparsefit_device_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77)
endfunction()

add_library(gpu_device OBJECT support/gpu_device.cpp)
target_link_libraries(gpu_device PRIVATE kernel_tests)
add_executable(gpu-tests)
target_link_libraries(gpu-tests PRIVATE kernel_tests gpu_device sparsefit_device)
sparsefit_device_test(gpu gpu gpu-tests)

# The same program as a machine without nvcc builds it.
add_executable(sparsefit-no-cuda ../apps/sparsefit.cpp)
target_link_libraries(sparsefit-no-cuda PRIVATE sparsefit_cli sparsefit_no_cuda)

if(NOT CMAKE_CUDA_COMPILER_VERSION MATCHES "^13\\.0\\.")
  sparsefit_device_test(gpu-sim gpu-sim sh -c "echo The interpreter knows only the launch interface of CUDA 13.0 && exit 77")
  return()
endif()

file(GLOB interpreter_sources CONFIGURE_DEPENDS ptx/*.cpp)
add_library(ptx_interpreter OBJECT ${interpreter_sources})
target_include_directories(ptx_interpreter PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(ptx_interpreter SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(ptx_interpreter PRIVATE -frounding-math)

function(sparsefit_interpreted name)
  add_executable(${name} $<TARGET_OBJECTS:sparsefit_cuda>)
  target_link_libraries(${name} PRIVATE ptx_interpreter ${ARGN})
endfunction()

sparsefit_test_objects(budget_tests gpu)
sparsefit_interpreted(gpu-tests-sim kernel_tests budget_tests gpu_device)
sparsefit_interpreted(sparsefit-gpu-sweep-sim gpu_sweep)
sparsefit_interpreted(sparsefit-sim sparsefit_cli)
target_sources(sparsefit-sim PRIVATE ../apps/sparsefit.cpp)

sparsefit_device_test(gpu-sim gpu-sim gpu-tests-sim)
sparsefit_device_test(gpu-sim-reversed gpu-sim gpu-tests-sim)
set_tests_properties(gpu-sim-reversed PROPERTIES ENVIRONMENT PTXSIM_REVERSE=1)
sparsefit_device_test(gpu-sim-commands gpu-sim Python3::Interpreter -m pytest -q ${CMAKE_CURRENT_LIST_DIR}/test_commands.py)
set_tests_properties(gpu-sim-commands PROPERTIES ENVIRONMENT SPARSEFIT_BUILD=${PROJECT_BINARY_DIR})
