#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "ingest/message.hpp"

namespace twind::ingest {

/// The subscription identifier for a filter. It depends only on where the wildcards stand and how
/// many levels there are, so it is the same in every run. Two filters of one such shape never
/// match the same topic, and may share a SUBSCRIBE.
int subscription_id_of(std::string_view filter);

/// A broker may send a message once for each filter that matches it. This knows such a copy from
/// a device that repeats itself: it follows the original, under another subscription identifier.
class CopyDetector {
 public:
  /// `id` is 0 if the message has none.
  bool is_copy(const Message& message, int id);

 private:
  std::size_t topic_hash_ = 0;
  std::size_t payload_hash_ = 0;
  std::vector<int> ids_;  ///< Under which the latest message has come.
};

}  // namespace twind::ingest
