add_library(spinet STATIC)
add_library(spinet::spinet ALIAS spinet)
target_include_directories(spinet PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(spinet PUBLIC cxx_std_20)

# One layer: every source in its folder, and the third-party libraries that it alone may use.
# tools/check_layers.py holds the direction in which layers may include each other.
function(spinet_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/core/mpi/")
  add_library(spinet_${name} OBJECT ${sources})
  target_include_directories(spinet_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(spinet_${name} PRIVATE fmt::fmt ${ARGN})
  target_sources(spinet PRIVATE $<TARGET_OBJECTS:spinet_${name}>)
  target_link_libraries(spinet PRIVATE fmt::fmt ${ARGN})
endfunction()

spinet_layer(core TBB::tbb FastFloat::fast_float nlohmann_json::nlohmann_json utf8proc::utf8proc
                  ${CMAKE_DL_LIBS})
spinet_layer(kernels hwy::hwy)
spinet_layer(data date::date FastFloat::fast_float nlohmann_json::nlohmann_json utf8proc::utf8proc)
spinet_layer(formats FastFloat::fast_float Iconv::Iconv isal::isal nlohmann_json::nlohmann_json PNG::PNG
                     utf8proc::utf8proc)
spinet_layer(train nlohmann_json::nlohmann_json)
spinet_layer(spin)
spinet_layer(models nlohmann_json::nlohmann_json)
spinet_layer(stream nlohmann_json::nlohmann_json)
spinet_layer(pipeline nlohmann_json::nlohmann_json)
spinet_layer(export nlohmann_json::nlohmann_json protozero::protozero utf8proc::utf8proc)
spinet_layer(report)

target_compile_definitions(spinet_core PRIVATE SPINET_VERSION="${PROJECT_VERSION}")

# MPI is a module that core loads under a launcher. A build without it refuses to run as one of several ranks.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE bin_to_lib)
set_source_files_properties(core/launch.cpp PROPERTIES COMPILE_DEFINITIONS SPINET_BIN_TO_LIB="${bin_to_lib}")
if(MPI_CXX_FOUND)
  add_library(spinet_mpi MODULE core/mpi/module.cpp)
  target_include_directories(spinet_mpi PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(spinet_mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(spinet_mpi PROPERTIES PREFIX "" OUTPUT_NAME spinet-mpi INSTALL_RPATH_USE_LINK_PATH ON
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(spinet spinet_mpi)
endif()

# Highway compiles a kernel file once for each target by including it again, which rules out unity builds.
# The kernels keep vectors in arrays, which SVE's and RVV's sizeless types forbid; SSSE3 adds nothing to the baseline.
set_target_properties(spinet_kernels PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(spinet_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
target_compile_options(spinet_kernels PRIVATE $<$<CONFIG:Release>:-O3>)
if(CMAKE_CXX_FLAGS MATCHES "-O0")
  target_compile_options(spinet_kernels PRIVATE -O1)  # unoptimised vector code is too slow even to test
endif()
