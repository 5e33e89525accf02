#pragma once

#include "service/offline/history.hpp"

namespace twind {

/// read_history() for a recording, which goes through the daemon's own service on a made-up clock.
std::unique_ptr<History> read_recorded_history(const TwinSpec& spec, InputFile log,
                                               const std::string& id);

}  // namespace twind
