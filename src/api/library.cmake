# The shared library, its headers and its CMake package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The public headers declare things from these three folders, so all of each is kept.
add_library(library SHARED $<TARGET_OBJECTS:sparsefit_api> $<TARGET_OBJECTS:sparsefit_api_hot>
                           $<TARGET_OBJECTS:sparsefit_model> $<TARGET_OBJECTS:sparsefit_runtime>)
target_link_libraries(library PRIVATE sparsefit_analysis sparsefit_device)
target_link_options(library PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic-functions)
target_compile_features(library INTERFACE cxx_std_20)
set_target_properties(library PROPERTIES OUTPUT_NAME sparsefit EXPORT_NAME sparsefit VERSION ${PROJECT_VERSION}
                                         LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS library EXPORT sparsefit COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

# Installs a header and all that it includes under sparsefit/, so that no other name enters a user's include path.
function(sparsefit_install_header source name)
  get_property(done GLOBAL PROPERTY sparsefit_installed_headers)
  if(source IN_LIST done)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY sparsefit_installed_headers ${source})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  string(REPLACE "#include \"" "#include \"sparsefit/" text "${text}")
  file(WRITE ${PROJECT_BINARY_DIR}/include/sparsefit/${name} "${text}")
  foreach(line ${includes})
    string(REPLACE "#include \"" "" included ${line})
    sparsefit_install_header(${included} ${included})
  endforeach()
endfunction()

file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/include)
sparsefit_install_header(api/sparsefit.hpp sparsefit.hpp)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT library)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/sparsefit)
install(EXPORT sparsefit NAMESPACE sparsefit:: FILE sparsefit-config.cmake DESTINATION ${package} COMPONENT library)
write_basic_package_version_file(sparsefit-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sparsefit-config-version.cmake DESTINATION ${package} COMPONENT library)
