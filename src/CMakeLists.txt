# One library per folder. Each may include only the folders above it here.
function(sparsefit_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;PUBLIC;PRIVATE")
  set(patterns ${name} ${arg_FOLDERS})
  list(TRANSFORM patterns APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(sparsefit_${name} STATIC ${sources})
  target_include_directories(sparsefit_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(sparsefit_${name} PUBLIC ${arg_PUBLIC} PRIVATE fmt::fmt ${arg_PRIVATE})
endfunction()

sparsefit_library(core PRIVATE TBB::tbb FastFloat::fast_float)
sparsefit_library(io PUBLIC sparsefit_core
  PRIVATE TBB::tbb FastFloat::fast_float nlohmann_json::nlohmann_json
          ZLIB::ZLIB BZip2::BZip2 LibLZMA::LibLZMA zstd::libzstd_shared)
sparsefit_library(backend FOLDERS backend/cpu PUBLIC sparsefit_core PRIVATE hwy::hwy)
sparsefit_library(objective PUBLIC sparsefit_backend PRIVATE Eigen3::Eigen)
sparsefit_library(solvers PUBLIC sparsefit_objective PRIVATE Eigen3::Eigen)
sparsefit_library(config PUBLIC sparsefit_io nlohmann_json::nlohmann_json)
sparsefit_library(experiment PUBLIC sparsefit_config sparsefit_solvers)
sparsefit_library(cli PUBLIC sparsefit_experiment PRIVATE CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(sparsefit_cli PRIVATE SPARSEFIT_VERSION="${PROJECT_VERSION}")

# These spend their time compiling, not running.
target_compile_options(sparsefit_config PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_options(sparsefit_cli PRIVATE $<$<CONFIG:Release>:-O1>)
foreach(name io objective solvers experiment)
  target_compile_options(sparsefit_${name} PRIVATE $<$<CONFIG:Release>:-O2>)
endforeach()
