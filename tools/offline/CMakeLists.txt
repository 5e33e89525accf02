add_library(twind_offline STATIC
  chart.cpp csv_columns.cpp csv_history.cpp history.cpp log_alarms.cpp pass.cpp recorded_history.cpp report.cpp
  recorded_sets.cpp scores.cpp table.cpp)
target_link_libraries(twind_offline
  PUBLIC twind_service twind_logs twind_plot
  PRIVATE twind_model_files nlohmann_json::nlohmann_json Threads::Threads)
