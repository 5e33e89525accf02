twind_tests(estimation_tests
  SOURCES closed_form_test.cpp course_test.cpp filter_test.cpp forecast_test.cpp
    leap_test.cpp sensor_health_test.cpp
  LIBRARIES twind_estimation twind_model_files twind_test_support Eigen3::Eigen)

# It uses Eigen, and tests are not optimised: see cmake/precompile.cmake.
set_source_files_properties(closed_form_test.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
