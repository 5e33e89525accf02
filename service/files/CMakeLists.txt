include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

add_library(twind_model_files STATIC bundled_models.cpp csv_keys.cpp model_file.cpp
  model_tables.cpp toml_file.cpp toml_value.cpp wrap_key.cpp)
target_link_libraries(twind_model_files PUBLIC twind_equations PRIVATE twind_logs absl::strings
  tomlplusplus::tomlplusplus)

file(GLOB models CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/*.toml)
twind_embed(twind_model_files bundled_models.inc ${models})

add_library(twind_twin_files STATIC
  line_file.cpp
  twin_alarms.cpp
  twin_assets.cpp
  twin_equations.cpp
  twin_file.cpp
  twin_identity.cpp
  twin_line.cpp
  twin_rewrite.cpp
  twin_signals.cpp
  twin_sync.cpp
  twin_time.cpp
  twin_tunings.cpp
  twin_values.cpp
  twin_wraps.cpp)
target_link_libraries(twind_twin_files PUBLIC twind_estimation twind_line twind_logs twind_model_files
  PRIVATE twind_service tomlplusplus::tomlplusplus)
