add_custom_target(benchmarks)

# The C++ side of a benchmark: NAME.cpp becomes the program bench/NAME, which a suite in this folder runs.
function(spinet_benchmark name)
  add_executable(${name} ${name}.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE spinet fmt::fmt nlohmann_json::nlohmann_json ${ARGN})
  add_dependencies(benchmarks ${name})
endfunction()

spinet_find_library(floatfann floatfann.h libfann-dev fann)
spinet_find_library(openblas cblas.h libopenblas-dev openblas)
spinet_benchmark(time_predict floatfann::floatfann)
spinet_benchmark(time_product openblas::openblas)
spinet_benchmark(time_model)
spinet_benchmark(time_recall)
spinet_benchmark(read_speed)
