# The check works on syntax and models call it, so both are one library.
find_library(UDUNITS udunits2 REQUIRED)
target_sources(twind_equations PRIVATE
  amendments.cpp scaling.cpp temperatures.cpp udunits.cpp unit.cpp unit_check.cpp unit_text.cpp
  unit_walk.cpp unit_words.cpp)
target_link_libraries(twind_equations PRIVATE ${UDUNITS})
