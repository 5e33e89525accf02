add_library(twind_process STATIC)
twind_batch(twind_process process)
target_link_libraries(twind_process PUBLIC twind_sim_core PRIVATE Boost::headers Threads::Threads)

# All of the program but main(), so that tests can link it.
add_library(twind_tools STATIC)
twind_batch(twind_tools cli)
twind_batch(twind_tools cli/commands cli/simulate)
twind_batch(twind_tools demo replay)
twind_batch(twind_tools survey listen)
target_link_libraries(twind_tools
  PUBLIC twind_daemon twind_offline twind_process
  PRIVATE absl::strings CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(twind_tools PRIVATE TWIND_VERSION="${PROJECT_VERSION}")
set(examples motor/motor.toml water_heater/tap_heater.toml line/twin.toml line/quick_line.toml
  equipment/quick_battery.toml equipment/quick_building.toml)
list(TRANSFORM examples PREPEND ${PROJECT_SOURCE_DIR}/examples/)
twind_embed(twind_tools demo_twin.inc ${examples})

add_executable(twind main.cpp)
target_link_libraries(twind PRIVATE twind_tools)
set_target_properties(twind PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
