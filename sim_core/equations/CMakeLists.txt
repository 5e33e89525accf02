add_library(twind_equations STATIC
  compiled_model.cpp derivatives.cpp diagnosis.cpp evaluator.cpp formula.cpp graph.cpp lowering.cpp
  model.cpp output_order.cpp parser.cpp program.cpp tokens.cpp
  ../solvers/integrator.cpp ../solvers/sparse_lu.cpp ../solvers/step_control.cpp
  ../solvers/method.cpp ../solvers/tolerance.cpp past.cpp)
target_link_libraries(twind_equations
  PUBLIC twind_base absl::time
  PRIVATE absl::inlined_vector absl::strings)
