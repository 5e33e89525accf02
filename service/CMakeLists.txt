find_library(SYSTEMD systemd REQUIRED)
find_path(DYGRAPHS dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)

# All that has no socket, clock or thread.
add_library(twind_service STATIC)
twind_batch(twind_service twin twin/admission ahead alarms diagnosis)
twind_batch(twind_service fleet requests forecast wire)
twind_batch(twind_service files files/toml files/models files/sections)
target_link_libraries(twind_service
  PUBLIC twind_estimation twind_ingest nlohmann_json::nlohmann_json
  PRIVATE absl::strings spdlog::spdlog tomlplusplus::tomlplusplus)
file(GLOB models CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/*.toml)
twind_embed(twind_service bundled_models.inc ${models})

add_library(twind_offline STATIC)
twind_batch(twind_offline offline backtest reports)
twind_batch(twind_offline plot charts)
target_link_libraries(twind_offline PUBLIC twind_analysis twind_service)

add_library(twind_store STATIC)
twind_batch(twind_store store)
target_link_libraries(twind_store
  PUBLIC twind_service
  PRIVATE Boost::headers spdlog::spdlog SQLiteCpp Threads::Threads ZLIB::ZLIB)

add_library(twind_web STATIC)
twind_batch(twind_web web web/chart web/fleet)
twind_alone(web/page_files.cpp)
target_link_libraries(twind_web
  PUBLIC twind_service
  PRIVATE absl::strings Boost::headers OpenSSL::Crypto Threads::Threads)
target_compile_definitions(twind_web PRIVATE TWIND_VERSION="${PROJECT_VERSION}")
file(GLOB_RECURSE page CONFIGURE_DEPENDS web/page/*.html web/page/*.css web/page/*.js web/page/*.svg)
twind_embed(twind_web page_files.inc BELOW ${CMAKE_CURRENT_SOURCE_DIR}/web/page ${page})
twind_embed(twind_web dygraph_files.inc BELOW ${DYGRAPHS}
  ${DYGRAPHS}/dygraph.min.js ${DYGRAPHS}/dygraph.min.css)

add_library(twind_daemon STATIC)
twind_batch(twind_daemon daemon)
target_link_libraries(twind_daemon
  PUBLIC twind_mqtt twind_store twind_web
  PRIVATE Boost::headers spdlog::spdlog ${SYSTEMD} Threads::Threads)
