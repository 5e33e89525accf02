#pragma once

#include <memory>
#include <vector>

#include "ingest/mqtt/link.hpp"
#include "service/topics.hpp"
#include "service/twin_spec.hpp"

namespace twind {

struct DaemonOptions {
  /// Where to connect, and as whom. The daemon fills in the will, the filters and the callbacks.
  LinkOptions link{};
  Topics topics{};
  /// Above 0. At any other speed than 1, time runs from the first sample's stamp.
  double speed = 1;
  bool allow_set = false;
};

/// Runs the twins against a broker, on the calling thread, and gives the exit status: 0 after
/// SIGINT or SIGTERM, and 1 after a `hard` twin has missed its deadline. It waits for a broker that
/// is absent. Throws InputError for bad options, or for specs that clash.
int run_daemon(std::vector<std::shared_ptr<const TwinSpec>> specs, DaemonOptions options);

}  // namespace twind
