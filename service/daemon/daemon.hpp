#pragma once

#include <functional>
#include <optional>

#include "ingest/mqtt/link.hpp"
#include "service/fleet/service.hpp"
#include "service/store/store_writer.hpp"
#include "service/web/access.hpp"
#include "service/wire/sparkplug_devices.hpp"

namespace twind::service {

struct DaemonOptions {
  /// Reads the twin files, at the start and at each SIGHUP. Throws InputError.
  std::function<TwinSpecs()> load{};
  /// Where to connect, and as whom. The daemon fills in the will, the filters and the callbacks.
  ingest::LinkOptions link{};
  Topics topics{};
  Shard shard{};
  /// Above 0. At any other speed than 1, time runs from the first sample's stamp.
  double speed = 1;
  std::size_t threads = 1;  ///< That run twins: the caller's, and those that help it.
  bool allow_set = false;
  std::optional<StoreOptions> store{};
  std::optional<Access> web{};
  std::optional<EdgeNodeName> sparkplug{};
};

/// Runs the twins against a broker, on the calling thread, and gives the exit status: 0 after
/// SIGINT or SIGTERM, and 1 after a `hard` twin has missed its deadline or if the store could not
/// be saved. It waits for a broker that is absent. Throws InputError for bad options or files.
int run_daemon(DaemonOptions options);

}  // namespace twind::service
