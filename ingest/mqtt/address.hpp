#pragma once

#include <string>
#include <string_view>

#include "ingest/topics/topic_pattern.hpp"

namespace twind::ingest {

struct BrokerAddress {
  bool tls = false;
  bool websocket = false;
  std::string host{};  ///< An IPv6 address keeps its brackets.
  int port = 0;
  std::string path{};  ///< WebSockets only.

  /// With the scheme and port spelled out.
  std::string url() const;
  /// The same without the query, which may hold a secret. For messages.
  std::string shown() const;
};

/// Reads mqtt://, mqtts://, ws://, wss:// (also tcp:// and ssl://) or a bare HOST[:PORT].
/// Throws InputError.
BrokerAddress parse_broker_url(std::string_view url);

/// An MQTT string that is not empty and has no wildcard.
bool can_publish_to(std::string_view topic);

/// An MQTT string that is not empty, with + and # only as whole levels, and # only last.
bool can_subscribe_to(std::string_view filter);

}  // namespace twind::ingest
