twind_tests(web_tests SOURCES routes_test.cpp server_test.cpp
  LIBRARIES twind_web twind_twin_files twind_test_support Boost::headers)
