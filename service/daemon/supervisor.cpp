#include "service/daemon/supervisor.hpp"

#include <chrono>

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

namespace twind::supervisor {

void ready(std::string_view status) {
  sd_notify(0, fmt::format("READY=1\nSTATUS={}", status).c_str());
}

void reloading() {
  using namespace std::chrono;
  const auto since = duration_cast<microseconds>(steady_clock::now().time_since_epoch());
  sd_notify(0, fmt::format("RELOADING=1\nMONOTONIC_USEC={}", since.count()).c_str());
}

void stopping() { sd_notify(0, "STOPPING=1"); }

void alive() { sd_notify(0, "WATCHDOG=1"); }

}  // namespace twind::supervisor
