spinet_find_package(GTest "libgtest-dev libgmock-dev" "gtest gmock")
spinet_find_package(rapidcheck librapidcheck-dev rapidcheck)
spinet_find_package(ZLIB zlib1g-dev zlib)

add_custom_target(unit_tests)

# One program for each folder of *_test.cpp files. The command's tests, in cli/, run under pytest.
file(GLOB all_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
foreach(source IN LISTS all_sources)
  get_filename_component(folder ${source} DIRECTORY)
  if(NOT TARGET ${folder}_tests)
    add_executable(${folder}_tests)
    target_include_directories(${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${folder}_tests PRIVATE spinet fmt::fmt nlohmann_json::nlohmann_json GTest::gmock_main
                                                  rapidcheck)
    target_compile_options(${folder}_tests PRIVATE -O0)  # compiling the tests takes longer than running them
    add_dependencies(unit_tests ${folder}_tests)
    add_test(NAME ${folder} COMMAND ${folder}_tests)
    set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
  endif()
  target_sources(${folder}_tests PRIVATE ${source})
endforeach()

target_link_libraries(formats_tests PRIVATE PNG::PNG ZLIB::ZLIB)
target_compile_definitions(pipeline_tests PRIVATE SPINET_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")

# conda-forge has no libcsv, so the comparison with it is skipped where it is missing.
find_path(csv_INCLUDE_DIR csv.h)
find_library(csv_LIBRARY csv)
if(csv_INCLUDE_DIR AND csv_LIBRARY)
  target_include_directories(formats_tests SYSTEM PRIVATE ${csv_INCLUDE_DIR})
  target_link_libraries(formats_tests PRIVATE ${csv_LIBRARY})
  target_compile_definitions(formats_tests PRIVATE SPINET_HAS_LIBCSV)
endif()

if(SPINET_FUZZ)
  add_subdirectory(fuzz)
endif()
if(SPINET_RACES)
  add_subdirectory(races)
endif()
