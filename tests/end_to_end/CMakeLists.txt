twind_tests(end_to_end_tests
  SOURCES
    command_line_test.cpp
    line_test.cpp
    simulate_test.cpp
    check_test.cpp
    estimate_test.cpp
    fit_test.cpp
    library_test.cpp
  LIBRARIES twind_test_support twind_logs nlohmann_json::nlohmann_json)
target_compile_definitions(end_to_end_tests PRIVATE TWIND_BINARY="$<TARGET_FILE:twind>")
add_dependencies(end_to_end_tests twind)

twind_tests(live_tests
  SOURCES demo_test.cpp forecast_test.cpp manual_test.cpp payloads_test.cpp run_test.cpp
  LIBRARIES twind_test_support twind_ingest nlohmann_json::nlohmann_json)
target_compile_definitions(live_tests PRIVATE TWIND_BINARY="$<TARGET_FILE:twind>")
add_dependencies(live_tests twind)
