add_library(twind_workers STATIC workers.cpp)
target_link_libraries(twind_workers PUBLIC Threads::Threads)

find_library(SYSTEMD systemd REQUIRED)

add_library(twind_daemon STATIC backlog.cpp daemon.cpp live_host.cpp supervisor.cpp)
target_link_libraries(twind_daemon
  PUBLIC twind_service twind_mqtt twind_store twind_web
  PRIVATE twind_workers Boost::headers spdlog::spdlog ${SYSTEMD})
