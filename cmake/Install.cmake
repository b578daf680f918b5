# `cmake --install` and `cpack`. Components: "command" with its manual, "library" with its CMake package, and "mpi".
include(CMakePackageConfigHelpers)

# The installed library is shared, so that its users need none of our dependencies' headers or packages.
get_target_property(objects spinet SOURCES)
get_target_property(dependencies spinet LINK_LIBRARIES)
add_library(spinet_shared SHARED ${objects})
target_link_libraries(spinet_shared PRIVATE ${dependencies})
target_compile_features(spinet_shared PUBLIC cxx_std_20)
set_target_properties(spinet_shared PROPERTIES
  OUTPUT_NAME spinet EXPORT_NAME spinet LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(spinet_cli spinet_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)  # as conda's libraries need

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/spinet)
install(TARGETS spinet_shared EXPORT spinet COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/spinet TYPE INCLUDE COMPONENT library)
install(EXPORT spinet NAMESPACE spinet:: FILE spinet-config.cmake DESTINATION ${package_dir} COMPONENT library)
write_basic_package_version_file(spinet-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/spinet-config-version.cmake DESTINATION ${package_dir} COMPONENT library)

install(TARGETS spinet_cli COMPONENT command)
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT command)
if(TARGET spinet_mpi)
  install(TARGETS spinet_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR}/spinet COMPONENT mpi)
endif()

# The command writes its own manual, so it must run here.
function(spinet_manual form destination name)
  set(file ${PROJECT_BINARY_DIR}/spinet.${form})
  add_custom_command(TARGET spinet_package POST_BUILD COMMAND spinet_cli manual ${form} > ${file} BYPRODUCTS ${file})
  install(FILES ${file} DESTINATION ${destination} RENAME ${name} COMPONENT command)
endfunction()
add_custom_target(spinet_package ALL DEPENDS spinet_cli spinet_shared)  # all that is installed
if(NOT CMAKE_CROSSCOMPILING)
  spinet_manual(man ${CMAKE_INSTALL_MANDIR}/man1 spinet.1)
  spinet_manual(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions spinet)
  spinet_manual(zsh ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions _spinet)
  spinet_manual(fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d spinet.fish)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The spinet authors")
set(CPACK_PACKAGE_DESCRIPTION "From a data file to a small, accurate model, shipped as one file, as plain C or as ONNX.
Holds the command, and the C++ library with its headers.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
file(WRITE ${PROJECT_BINARY_DIR}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/triggers)

# The MPI module is a package of its own, so that only those who want it get MPI.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENT_COMMAND_GROUP main)
set(CPACK_COMPONENT_LIBRARY_GROUP main)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME spinet)
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS spinet-mpi)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "spinet (= ${PROJECT_VERSION}), openmpi-bin")
set(CPACK_DEBIAN_MPI_DESCRIPTION "Lets spinet train and anneal on several machines, under mpirun.")
include(CPack)
