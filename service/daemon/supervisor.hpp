#pragma once

#include <string_view>

/// The daemon and whatever started it. Only systemd hears the first four.
namespace twind::service::supervisor {

/// After the start, and again after each reload. `status` is shown by `systemctl status`.
void ready(std::string_view status);
void reloading();
void stopping();

/// Feeds the watchdog. Call it from the loop, so that a stuck loop starves it.
void alive();

/// For a daemon that is stopping. SIGINT or SIGTERM then ends the process at once, unless it comes
/// so soon that it is the first one again: `timeout` signals a program, and then its group.
void end_on_another_signal();

}  // namespace twind::service::supervisor
