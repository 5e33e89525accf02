add_subdirectory(files)
twind_tests(service_tests
  SOURCES
    alarms_test.cpp bad_link_test.cpp fleet_test.cpp flood_test.cpp line_test.cpp load_test.cpp
    requests_test.cpp service_test.cpp simulation_test.cpp strategies_test.cpp
  LIBRARIES twind_daemon twind_twin_files twind_logs twind_test_support spdlog::spdlog)
twind_tests(backlog_tests SOURCES backlog_simulation_test.cpp behind_test.cpp window_test.cpp
  LIBRARIES twind_service twind_twin_files twind_test_support spdlog::spdlog)
twind_tests(shown_tests
  SOURCES first_reading_test.cpp local_time_test.cpp parts_counter_test.cpp wrap_test.cpp
  LIBRARIES twind_service twind_twin_files twind_test_support)
twind_tests(signal_tests SOURCES pace_test.cpp width_test.cpp
  LIBRARIES twind_service twind_twin_files twind_test_support)
twind_tests(memory_tests SOURCES memory_changed_test.cpp memory_test.cpp set_aside_test.cpp
  LIBRARIES twind_service twind_twin_files twind_test_support)
