#pragma once

#include <atomic>

namespace twind::tools {

/// From this call on, SIGINT and SIGTERM set the flag instead of ending the process. They also
/// interrupt a system call that is waiting.
const std::atomic<bool>& stop_signal();

}  // namespace twind::tools
