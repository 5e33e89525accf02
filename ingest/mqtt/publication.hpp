#pragma once

#include <optional>
#include <string_view>

#include "ingest/message.hpp"

namespace twind::ingest {

/// A message as the broker sent it.
struct Publication {
  Message message{};
  int subscription_id = 0;  ///< The first that it has, or 0.
};

/// Decodes the packet at the front of `bytes` and removes it, if it is a whole and well-formed
/// PUBLISH at QoS 0 with no topic alias: one that needs no answer and leaves no state behind.
/// `has_properties` is for MQTT 5.
std::optional<Publication> take_publication(std::string_view& bytes, bool has_properties);

}  // namespace twind::ingest
