add_library(twind_line STATIC
  distribution.cpp
  floor.cpp
  floor_changes.cpp
  floor_memory.cpp
  gauges.cpp
  layout.cpp
  line_blueprint.cpp
  line_branch.cpp
  line_state.cpp
  parts_counter.cpp)
target_link_libraries(twind_line PUBLIC twind_base absl::time PRIVATE twind_equations absl::strings)
