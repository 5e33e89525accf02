twind_tests(end_to_end_tests
  SOURCES
    command_line_test.cpp
  LIBRARIES twind_test_support nlohmann_json::nlohmann_json)
target_compile_definitions(end_to_end_tests PRIVATE TWIND_BINARY="$<TARGET_FILE:twind>")
add_dependencies(end_to_end_tests twind)
