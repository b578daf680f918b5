cmake_minimum_required(VERSION 3.22)
project(spinet VERSION 0.1.0 DESCRIPTION "The classic neural networks, fast" LANGUAGES C CXX)

option(SPINET_TESTS "Build the tests" OFF)
option(SPINET_BENCH "Add the benchmark programs (target: benchmarks)" OFF)
option(SPINET_PYTHON "Build the Python package (needs nanobind)" OFF)
option(SPINET_MPI "Build the module for mpirun, if MPI is installed" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")  # the hot loops are explicit SIMD

# No contraction: a sum must round the same way in every variant of a kernel.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
                    -fno-semantic-interposition)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
add_subdirectory(src)
add_subdirectory(cli)
include(cmake/Install.cmake)
if(SPINET_PYTHON)
  add_subdirectory(python)
endif()
if(SPINET_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(SPINET_BENCH)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
