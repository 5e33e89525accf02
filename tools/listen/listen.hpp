#pragma once

/// Hearing a broker's messages, for the commands that publish nothing.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ingest/mqtt/link.hpp"
#include "tools/cli/command_line.hpp"

namespace twind::tools {

struct ListenOptions {
  ingest::LinkOptions link{};
  std::string password_file{};
  std::optional<Duration> length{};  ///< From when the subscriptions are granted. Empty: no end.
};

/// Adds the broker, the login and the TLS files, with the names and variables that `run` has.
void add_connection_flags(std::vector<Flag>& flags, ListenOptions& options);

/// Is given messages in their order of arrival. False if it wants no more.
using MessageSink = std::function<bool(std::vector<ingest::Message>)>;

/// Listens to `link.filters` until the time is up, the sink has enough, or SIGINT or SIGTERM comes.
/// All that was received by then reaches the sink. Gives the number of messages that were lost
/// because the sink was too slow. Throws if the broker does not answer at the start.
std::uint64_t listen_to_broker(ListenOptions options, const MessageSink& sink);

}  // namespace twind::tools
