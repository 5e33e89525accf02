add_library(twind_base STATIC archive.cpp input_error.cpp random.cpp text.cpp time.cpp
  time_slice.cpp)
target_link_libraries(twind_base PUBLIC fmt::fmt)

add_library(twind_kernel STATIC journal.cpp pacer.cpp timeline.cpp trace.cpp)
target_link_libraries(twind_kernel PUBLIC twind_base)

add_subdirectory(equations)
add_subdirectory(solvers)
add_subdirectory(units)
add_subdirectory(line)
