# Compiled here so that it is linted and stays whole. run.sh links it with libFuzzer.
add_library(expression_fuzzer OBJECT expression_fuzzer.cpp)
target_link_libraries(expression_fuzzer PRIVATE twind_equations)
