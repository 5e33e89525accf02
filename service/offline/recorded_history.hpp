#pragma once

#include "service/offline/history.hpp"

namespace twind::service {

/// read_history() for a recording, which goes through the daemon's own service on a made-up clock.
std::unique_ptr<History> read_recorded_history(const TwinSpec& spec, ingest::InputFile log,
                                               const std::string& id);

}  // namespace twind::service
