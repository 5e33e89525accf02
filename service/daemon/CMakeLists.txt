add_library(twind_daemon STATIC backlog.cpp daemon.cpp)
target_link_libraries(twind_daemon
  PUBLIC twind_service twind_mqtt
  PRIVATE Boost::headers spdlog::spdlog Threads::Threads)
