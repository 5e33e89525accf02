twind_tests(units_tests SOURCES invariance_test.cpp rules_test.cpp spelling_test.cpp
            LIBRARIES twind_twin_files)
