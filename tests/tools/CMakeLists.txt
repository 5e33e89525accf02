twind_tests(noise_tuning_tests SOURCES noise_tuning_test.cpp
  LIBRARIES twind_fit twind_test_support)
