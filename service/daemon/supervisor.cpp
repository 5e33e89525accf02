#include "service/daemon/supervisor.hpp"

#include <atomic>
#include <chrono>
#include <csignal>

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

namespace twind::service::supervisor {
namespace {

constexpr auto kLongestEcho = std::chrono::milliseconds(200);

std::atomic<std::chrono::steady_clock::time_point> echoes_until;

void end_unless_an_echo(int number) {
  if (std::chrono::steady_clock::now() < echoes_until.load()) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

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

void end_on_another_signal() {
  echoes_until = std::chrono::steady_clock::now() + kLongestEcho;
  std::signal(SIGINT, end_unless_an_echo);
  std::signal(SIGTERM, end_unless_an_echo);
  std::signal(SIGHUP, SIG_IGN);
}

}  // namespace twind::service::supervisor
