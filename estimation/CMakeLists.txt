add_library(twind_estimation STATIC
  change_detector.cpp
  covariance.cpp
  ensemble/crew.cpp
  ensemble/draws.cpp
  ensemble/ensemble.cpp
  ensemble/ensemble_design.cpp
  ensemble/lookout.cpp
  ensemble/process_noise.cpp
  episode.cpp
  event_jump.cpp
  filter_blueprint.cpp
  filter_design.cpp
  filter_memory.cpp
  filter_state.cpp
  fit/least_squares.cpp
  fit/uncertainty.cpp
  footing.cpp
  gate.cpp
  influence.cpp
  kalman.cpp
  leap_trial.cpp
  sticking.cpp
  transition.cpp)
target_link_libraries(twind_estimation PUBLIC twind_kernel twind_equations
  PRIVATE Eigen3::Eigen spdlog::spdlog)
