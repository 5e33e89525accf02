twind_tests(end_to_end_tests
  SOURCES
    command_line_test.cpp
    line_test.cpp
    simulate_test.cpp
    check_test.cpp
    estimate_test.cpp
    fit_test.cpp
    library_test.cpp
    long_form_test.cpp
    recorded_set_test.cpp
    wrap_test.cpp
  LIBRARIES twind_test_support twind_logs nlohmann_json::nlohmann_json)
target_compile_definitions(end_to_end_tests PRIVATE TWIND_BINARY="$<TARGET_FILE:twind>")
add_dependencies(end_to_end_tests twind)

twind_tests(live_tests
  SOURCES brokers_test.cpp demo_test.cpp forecast_test.cpp manual_test.cpp payloads_test.cpp
    run_test.cpp
  LIBRARIES twind_test_support twind_ingest nlohmann_json::nlohmann_json)
target_compile_definitions(live_tests PRIVATE TWIND_BINARY="$<TARGET_FILE:twind>")
add_dependencies(live_tests twind)

twind_tests(operations_tests
  SOURCES operations_test.cpp restart_test.cpp shards_test.cpp
  LIBRARIES twind_test_support twind_ingest nlohmann_json::nlohmann_json)
target_compile_definitions(operations_tests PRIVATE TWIND_BINARY="$<TARGET_FILE:twind>")
add_dependencies(operations_tests twind)

string(LENGTH "${TWIND_SANITIZE}" sanitized)
# Short forms of the long trials. How much a kill loses depends on how busy the machine is, so
# only the long form holds that to a second.
set(soak /usr/bin/python3 -B -m tools.soak)
set(small_fleet --twind $<TARGET_FILE:twind> --twins 10)
add_test(NAME Soak.Kill COMMAND ${soak} kill ${small_fleet} --rounds 3 --most-lost 1min)
add_test(NAME Soak.Endure COMMAND ${soak} endure ${small_fleet} --for 12s --restarts 4
  $<$<BOOL:${sanitized}>:--ignore-memory> COMMAND_EXPAND_LISTS)
set_tests_properties(Soak.Kill Soak.Endure PROPERTIES
  TIMEOUT 900 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
