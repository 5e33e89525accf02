find_package(PahoMqttCpp REQUIRED)

add_library(twind_mqtt STATIC
  address.cpp connector.cpp link.cpp link_state.cpp mailboxes.cpp paho_client.cpp session.cpp)
target_link_libraries(twind_mqtt
  PUBLIC twind_base
  PRIVATE PahoMqttCpp::paho-mqttpp3 spdlog::spdlog Threads::Threads)
