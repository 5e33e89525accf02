include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

add_library(twind_demo STATIC demo.cpp experiment.cpp live_run.cpp picture.cpp subject.cpp
  ticker.cpp)
target_link_libraries(twind_demo
  PUBLIC twind_base
  PRIVATE twind_mqtt twind_offline twind_process twind_terminal twind_twin_files
          absl::strings nlohmann_json::nlohmann_json spdlog::spdlog)
set(examples motor/motor.toml water_heater/tap_heater.toml line/twin.toml line/quick_line.toml)
list(TRANSFORM examples PREPEND ${PROJECT_SOURCE_DIR}/examples/)
twind_embed(twind_demo demo_twin.inc ${examples})
