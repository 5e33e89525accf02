# Compiled here so that they are linted and stay whole. run.sh links each with libFuzzer.
add_library(fuzzers OBJECT
  expression_fuzzer.cpp log_fuzzer.cpp payload_fuzzer.cpp request_fuzzer.cpp)
target_link_libraries(fuzzers PRIVATE twind_service)
# They all define the same function.
set_target_properties(fuzzers PROPERTIES UNITY_BUILD OFF)
