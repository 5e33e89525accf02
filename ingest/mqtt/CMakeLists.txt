find_package(OpenSSL REQUIRED)

add_library(twind_mqtt STATIC
  absence.cpp address.cpp advice.cpp connector.cpp copies.cpp link.cpp link_state.cpp mailboxes.cpp
  no_delay.cpp no_nap.cpp pace.cpp paho_client.cpp probe.cpp session.cpp subscriptions.cpp)
target_link_libraries(twind_mqtt
  PUBLIC twind_base
  PRIVATE OpenSSL::SSL PahoMqttCpp::paho-mqttpp3 spdlog::spdlog Threads::Threads)
