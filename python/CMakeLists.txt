# The package is assembled in <build>/python, from where the tests import it; a wheel installs the same files.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(spinet_python NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_link_libraries(spinet_python PRIVATE spinet)
set(package ${CMAKE_CURRENT_BINARY_DIR}/spinet)
set_target_properties(spinet_python PROPERTIES OUTPUT_NAME _spinet LIBRARY_OUTPUT_DIRECTORY ${package}
                                               INSTALL_RPATH_USE_LINK_PATH ON)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_options(spinet_python PRIVATE LINKER:--exclude-libs,ALL)  # nothing of ours meets another module's symbols
endif()

if(SKBUILD)
  install(TARGETS spinet_python DESTINATION spinet COMPONENT python)
  install(TARGETS spinet_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  add_dependencies(spinet_python spinet_cli)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/spinet spinet/*.py)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/spinet/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
