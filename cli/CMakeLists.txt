file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(spinet_cli ${sources})
set_target_properties(spinet_cli PROPERTIES OUTPUT_NAME spinet RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(spinet_cli PRIVATE spinet CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
