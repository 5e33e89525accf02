find_library(NLOPT nlopt REQUIRED)

add_library(twind_estimation STATIC)
twind_batch(twind_estimation filter kalman adaptation health)
twind_batch(twind_estimation advice ensemble smoothing)
twind_batch(twind_estimation identify)
twind_batch(twind_estimation diagnosis)
twind_alone(kalman/transition.cpp)
target_link_libraries(twind_estimation
  PUBLIC twind_sim_core
  PRIVATE Eigen3::Eigen ${NLOPT} spdlog::spdlog Threads::Threads)

add_library(twind_analysis STATIC)
twind_batch(twind_analysis analysis)
twind_alone(analysis/matrix.cpp)
target_link_libraries(twind_analysis PUBLIC twind_estimation PRIVATE Eigen3::Eigen)
