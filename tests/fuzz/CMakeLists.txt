# Compiled here so that they are linted and stay whole. run.sh links each with libFuzzer.
add_library(fuzzers OBJECT
  expression_fuzzer.cpp log_fuzzer.cpp payload_fuzzer.cpp request_fuzzer.cpp sparkplug_fuzzer.cpp)
target_link_libraries(fuzzers PRIVATE twind_service GTest::gmock)
# They all define the same function.
set_target_properties(fuzzers PROPERTIES UNITY_BUILD OFF)
target_precompile_headers(fuzzers REUSE_FROM twind_test_headers)
