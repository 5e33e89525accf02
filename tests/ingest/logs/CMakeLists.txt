twind_tests(logs_tests
  SOURCES csv_test.cpp recording_test.cpp times_test.cpp
  LIBRARIES twind_logs twind_test_support)
