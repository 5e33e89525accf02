add_library(twind_workers STATIC workers.cpp)
target_link_libraries(twind_workers PUBLIC Threads::Threads)

add_library(twind_daemon STATIC backlog.cpp daemon.cpp)
target_link_libraries(twind_daemon
  PUBLIC twind_service twind_mqtt
  PRIVATE twind_workers Boost::headers spdlog::spdlog)
