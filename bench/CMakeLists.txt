add_custom_target(benchmarks)

# The C++ side of a benchmark: NAME.cpp becomes the program bench/NAME, which a suite in this folder runs.
function(spinet_benchmark name)
  add_executable(${name} ${name}.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE spinet fmt::fmt nlohmann_json::nlohmann_json ${ARGN})
  add_dependencies(benchmarks ${name})
endfunction()

# Only these two need a peer's library, so its absence does not stop the rest of the build.
find_library(FANN_LIBRARY floatfann)
find_library(OPENBLAS_LIBRARY openblas)
if(FANN_LIBRARY AND OPENBLAS_LIBRARY)
  spinet_benchmark(time_predict ${FANN_LIBRARY})
  spinet_benchmark(time_product ${OPENBLAS_LIBRARY})
endif()
spinet_benchmark(time_model)
spinet_benchmark(time_recall)
spinet_benchmark(read_speed)
