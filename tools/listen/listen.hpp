#pragma once

/// Hearing a broker's messages, for the commands that run no twin.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/connection_flags.hpp"

namespace twind::tools {

struct ListenOptions : ConnectionOptions {
  std::optional<Duration> length{};  ///< From when the subscriptions are granted. Empty: no end.
};

/// Is given messages in their order of arrival, and often none. False if it wants no more.
using MessageSink = std::function<bool(std::vector<ingest::Message>, ingest::MqttLink&)>;

/// Listens to `link.filters` until the time is up, the sink has enough, or SIGINT or SIGTERM comes.
/// All that was received by then reaches the sink. Gives the number of messages that were lost
/// because the sink was too slow. Throws if the broker does not answer at the start.
std::uint64_t listen_to_broker(const ListenOptions& options, const MessageSink& sink);

}  // namespace twind::tools
