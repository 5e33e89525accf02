twind_tests(kernel_tests SOURCES kernel_test.cpp LIBRARIES twind_kernel)
add_subdirectory(equations)
add_subdirectory(units)
