add_library(twind_equations STATIC
  compiled_model.cpp conditions.cpp
  derivatives.cpp diagnosis.cpp evaluator.cpp features.cpp formula.cpp graph.cpp
  grid.cpp lowering.cpp model.cpp model_builder.cpp model_names.cpp model_terms.cpp
  output_order.cpp parser.cpp past.cpp program.cpp start.cpp surfaces.cpp switches.cpp
  tokens.cpp watches.cpp)
target_link_libraries(twind_equations
  PUBLIC twind_base absl::time
  PRIVATE absl::inlined_vector absl::strings)
