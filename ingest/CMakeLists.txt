find_library(CSV_LIBRARY csv REQUIRED)

add_library(twind_ingest STATIC)
twind_batch(twind_ingest payload topics clocks)
twind_batch(twind_ingest logs logs/time)
twind_batch(twind_ingest sparkplug)
target_link_libraries(twind_ingest
  PUBLIC twind_sim_core
  PRIVATE absl::flat_hash_map absl::strings Boost::headers ${CSV_LIBRARY}
          nlohmann_json::nlohmann_json ZLIB::ZLIB)

add_library(twind_mqtt STATIC)
twind_batch(twind_mqtt mqtt mqtt/paho)
target_link_libraries(twind_mqtt
  PUBLIC twind_ingest
  PRIVATE OpenSSL::SSL PahoMqttCpp::paho-mqttpp3 spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})
