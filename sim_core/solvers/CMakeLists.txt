# One library with the equations, since a compiled model holds the plan of its own factorisation.
target_sources(twind_equations PRIVATE
  block.cpp course.cpp course_delays.cpp course_events.cpp feature_guard.cpp fixed_stepper.cpp
  integrator.cpp method.cpp sparse_lu.cpp step_control.cpp tolerance.cpp)
# Loops over lanes vectorise only with these. Neither changes a result.
set_source_files_properties(block.cpp TARGET_DIRECTORY twind_equations PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-trapping-math")
