# A program of its own, so that ThreadSanitizer needs to build little else.
twind_tests(workers_tests
  SOURCES workers_test.cpp
  LIBRARIES twind_workers twind_estimation twind_model_files)
