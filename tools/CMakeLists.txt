add_library(twind_terminal STATIC logging.cpp progress.cpp)
target_link_libraries(twind_terminal
  PUBLIC twind_base
  PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog)

add_executable(twind
  commands/broker_limits.cpp
  commands/check.cpp
  commands/demo.cpp
  commands/estimate.cpp
  commands/fit.cpp
  commands/forecast.cpp
  commands/models.cpp
  commands/replay.cpp
  commands/reshard.cpp
  commands/run.cpp
  commands/simulate.cpp
  command_line.cpp
  flag_value.cpp
  forecast/fan_chart.cpp
  main.cpp
  simulate/line_simulation.cpp
  simulate/scenario.cpp
  simulate/simulation.cpp
  simulate/simulation_plot.cpp
  simulate/step_warning.cpp
  stop_signal.cpp
  usage.cpp)
target_link_libraries(twind PRIVATE
  twind_check
  twind_daemon
  twind_demo
  twind_fit
  twind_offline
  twind_plot
  twind_replay
  twind_terminal
  twind_twin_files
  absl::strings
  CLI11::CLI11
  spdlog::spdlog)
set_target_properties(twind PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS TWIND_VERSION="${PROJECT_VERSION}")
