twind_tests(equations_tests SOURCES features_test.cpp language_test.cpp pulse_test.cpp sliding_test.cpp solver_test.cpp
            LIBRARIES twind_twin_files)
