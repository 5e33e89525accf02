#include "tools/cli/stop_signal.hpp"

#include <csignal>

namespace twind::tools {
namespace {

std::atomic<bool> stop_requested = false;
static_assert(std::atomic<bool>::is_always_lock_free, "a signal handler must not take a lock");

}  // namespace

const std::atomic<bool>& stop_signal() {
  struct sigaction action = {};
  action.sa_handler = [](int) { stop_requested = true; };
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  return stop_requested;
}

}  // namespace twind::tools
