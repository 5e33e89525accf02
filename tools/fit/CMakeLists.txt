add_library(twind_fit STATIC
  calibration.cpp
  fit_figure.cpp
  fit_report.cpp
  fit_task.cpp
  log_residuals.cpp
  open_loop.cpp)
target_link_libraries(twind_fit
  PUBLIC twind_offline twind_estimation
  PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

add_library(twind_noise_tuning STATIC innovations.cpp noise_dials.cpp noise_tuning.cpp)
target_link_libraries(twind_noise_tuning PUBLIC twind_offline twind_twin_files)
target_link_libraries(twind_fit PUBLIC twind_noise_tuning)
