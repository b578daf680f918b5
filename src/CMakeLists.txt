add_library(spinet STATIC)
add_library(spinet::spinet ALIAS spinet)
target_include_directories(spinet PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(spinet PUBLIC cxx_std_20)

# One layer: every source in its folder, and the third-party libraries that it alone may use.
# tools/check_layers.py holds the direction in which layers may include each other.
function(spinet_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_library(spinet_${name} OBJECT ${sources})
  target_include_directories(spinet_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(spinet_${name} PRIVATE fmt::fmt ${ARGN})
  target_sources(spinet PRIVATE $<TARGET_OBJECTS:spinet_${name}>)
  target_link_libraries(spinet PRIVATE fmt::fmt ${ARGN})
endfunction()

spinet_layer(core TBB::tbb FastFloat::fast_float nlohmann_json::nlohmann_json utf8proc::utf8proc)
spinet_layer(kernels hwy::hwy)
spinet_layer(data date::date FastFloat::fast_float nlohmann_json::nlohmann_json utf8proc::utf8proc)
spinet_layer(formats FastFloat::fast_float Iconv::Iconv nlohmann_json::nlohmann_json PNG::PNG utf8proc::utf8proc
                     ZLIB::ZLIB)
spinet_layer(train nlohmann_json::nlohmann_json)
spinet_layer(spin)
spinet_layer(models nlohmann_json::nlohmann_json)
spinet_layer(pipeline nlohmann_json::nlohmann_json)
spinet_layer(export nlohmann_json::nlohmann_json protozero::protozero utf8proc::utf8proc)
spinet_layer(report)

target_compile_definitions(spinet_core PRIVATE SPINET_VERSION="${PROJECT_VERSION}")

# Highway compiles a kernel file once for each target by including it again, which rules out unity builds.
# The kernels keep vectors in arrays, which SVE's and RVV's sizeless types forbid; SSSE3 adds nothing to the baseline.
set_target_properties(spinet_kernels PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(spinet_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
target_compile_options(spinet_kernels PRIVATE $<$<CONFIG:Release>:-O3>)
