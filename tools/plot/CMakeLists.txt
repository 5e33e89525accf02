add_library(twind_plot STATIC draw.cpp figure.cpp page.cpp range.cpp seams.cpp svg.cpp ticks.cpp
  trace.cpp)
target_link_libraries(twind_plot PUBLIC twind_base PRIVATE absl::time)
