add_library(twind_test_support STATIC client.cpp run.cpp)
target_link_libraries(twind_test_support PUBLIC twind_mqtt twind_process)
target_compile_definitions(twind_test_support PRIVATE TWIND_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
