#pragma once

#include "service/offline/history.hpp"

namespace twind::service {

/// read_history() for a CSV file. The log stays in its columns, and samples are made as it plays.
std::unique_ptr<History> read_csv_history(const TwinSpec& spec, ingest::InputFile log,
                                          const std::string& id, Signals signals);

}  // namespace twind::service
