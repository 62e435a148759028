# The Python package. In a build folder it is assembled under python/, where the tests import it.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS python/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(_core PROPERTIES UNITY_BUILD ${SPARSEFIT_BATCHES} UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(_core PRIVATE SPARSEFIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE sparsefit_config sparsefit_device fmt::fmt)
target_link_libraries(_core PRIVATE TBB::tbb)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

set(package ${PROJECT_BINARY_DIR}/python/sparsefit)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR}/sparsefit python/sparsefit/*.py)
foreach(name ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_LIST_DIR}/sparsefit/${name} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _core DESTINATION sparsefit COMPONENT python)
endif()
