#pragma once

#include <string_view>

/// What the daemon tells systemd. Started by anything else, these do nothing.
namespace twind::supervisor {

/// After the start, and again after each reload. `status` is shown by `systemctl status`.
void ready(std::string_view status);
void reloading();
void stopping();

/// Feeds the watchdog. Call it from the loop, so that a stuck loop starves it.
void alive();

}  // namespace twind::supervisor
