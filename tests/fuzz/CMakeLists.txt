# Coverage guides the search in the layers that look at a file's bytes. In the arithmetic it would only cost time.
foreach(layer IN ITEMS data formats pipeline export)
  target_compile_options(spinet_${layer} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzzer ${sources})
target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzzer PRIVATE spinet fmt::fmt nlohmann_json::nlohmann_json)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The same checks as calls and traps: inlined in every unrolled loop of every target, they triple the time to compile.
target_compile_options(spinet_kernels PRIVATE -O1 -fsanitize-address-outline-instrumentation -fsanitize-trap=undefined)
