twind_tests(equations_tests SOURCES language_test.cpp units_test.cpp solver_test.cpp LIBRARIES twind_model_files)
