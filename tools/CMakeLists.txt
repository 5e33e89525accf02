add_executable(twind
  commands/models.cpp
  commands/replay.cpp
  command_line.cpp
  flag_value.cpp
  main.cpp
  stop_signal.cpp)
target_link_libraries(twind PRIVATE
  twind_replay
  twind_twin_files
  CLI11::CLI11
  spdlog::spdlog)
set_target_properties(twind PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS TWIND_VERSION="${PROJECT_VERSION}")
