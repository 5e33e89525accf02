add_library(twind_replay STATIC
  flags.cpp log_messages.cpp recorded_messages.cpp replay.cpp schedule.cpp sinks.cpp twin_shape.cpp)
target_link_libraries(twind_replay
  PUBLIC twind_logs twind_mqtt
  PRIVATE twind_terminal nlohmann_json::nlohmann_json)
