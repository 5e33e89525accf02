twind_tests(plot_tests SOURCES plot_test.cpp progress_test.cpp seams_test.cpp LIBRARIES twind_plot twind_terminal)
