set_source_files_properties(${PROJECT_SOURCE_DIR}/src/core/pool.cpp TARGET_DIRECTORY spinet_core
                            PROPERTIES HEADER_FILE_ONLY ON)
target_sources(spinet_core PRIVATE plain_pool.cpp)

add_executable(planted_race planted_race.cpp)
target_include_directories(planted_race PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(planted_race PRIVATE spinet)
add_dependencies(unit_tests planted_race)
foreach(place IN ITEMS loop team)
  add_test(NAME race_planted_in_${place} COMMAND planted_race ${place})
  set_tests_properties(race_planted_in_${place} PROPERTIES PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
endforeach()
