twind_tests(web_tests SOURCES server_test.cpp LIBRARIES twind_web Boost::headers)
