find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)

twind_tests(store_tests SOURCES reshard_test.cpp store_test.cpp
  LIBRARIES twind_store twind_twin_files twind_test_support SQLiteCpp)
