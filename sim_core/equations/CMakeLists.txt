add_library(twind_equations STATIC
  compiled_model.cpp derivatives.cpp diagnosis.cpp evaluator.cpp formula.cpp graph.cpp lowering.cpp
  grid.cpp model.cpp model_builder.cpp model_names.cpp model_terms.cpp
  output_order.cpp parser.cpp program.cpp start.cpp tokens.cpp
  ../solvers/integrator.cpp ../solvers/sparse_lu.cpp ../solvers/step_control.cpp
  watches.cpp ../solvers/course.cpp ../solvers/course_delays.cpp ../solvers/course_events.cpp
  ../solvers/fixed_stepper.cpp ../solvers/method.cpp ../solvers/tolerance.cpp past.cpp
  ../solvers/block.cpp)
# Loops over lanes vectorise only with these. Neither changes a result.
set_source_files_properties(../solvers/block.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-trapping-math")
target_link_libraries(twind_equations
  PUBLIC twind_base absl::time
  PRIVATE absl::inlined_vector absl::strings)
