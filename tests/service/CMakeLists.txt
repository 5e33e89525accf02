add_subdirectory(files)
twind_tests(service_tests
  SOURCES
    service_test.cpp
    strategies_test.cpp
  LIBRARIES twind_service twind_twin_files twind_logs twind_test_support)
