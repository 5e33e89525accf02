twind_tests(mqtt_tests
  SOURCES absence_test.cpp limits_test.cpp link_test.cpp mailboxes_test.cpp mock_broker.cpp
    process_test.cpp security_test.cpp session_test.cpp
  LIBRARIES twind_test_support spdlog::spdlog)
