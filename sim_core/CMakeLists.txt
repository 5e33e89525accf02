find_library(UDUNITS udunits2 REQUIRED)
find_library(LIBZIP zip REQUIRED)
find_package(pugixml REQUIRED)

add_library(twind_sim_core STATIC)
twind_batch(twind_sim_core base kernel)
twind_batch(twind_sim_core equations/syntax equations/graph equations/model)
twind_batch(twind_sim_core units)
twind_batch(twind_sim_core dynamics dynamics/events dynamics/solvers equations/compiled)
twind_batch(twind_sim_core fmi/package fmi/runtime)
twind_batch(twind_sim_core fmi/dynamics)
twind_batch(twind_sim_core line)
target_link_libraries(twind_sim_core
  PUBLIC absl::time fmt::fmt
  PRIVATE absl::inlined_vector absl::strings Boost::headers pugixml::pugixml
    ${CMAKE_DL_LIBS} ${LIBZIP} ${UDUNITS})

# Loops over lanes vectorise only with these. Neither changes a result.
set_source_files_properties(dynamics/solvers/block.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-trapping-math")
