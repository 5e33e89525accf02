#include "ingest/mqtt/copy_detector.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>

namespace twind::ingest {
namespace {

constexpr std::uint64_t kLargestSubscriptionId = 268'435'455;
constexpr std::size_t kMostCopies = 256;

}  // namespace

int subscription_id_of(std::string_view filter) {
  std::uint64_t shape = 0;  // A number in base 4, with a digit for each slash and wildcard.
  for (const char c : filter) {
    const std::size_t digit = std::string_view("/+#").find(c);
    if (digit != std::string_view::npos) shape = (4 * shape + digit + 1) % kLargestSubscriptionId;
  }
  return static_cast<int>(shape + 1);
}

bool CopyDetector::is_copy(const Message& message, int id) {
  const std::hash<std::string> hash;
  const std::size_t topic = hash(message.topic);
  const std::size_t payload = hash(message.payload);
  const bool copy = id != 0 && !ids_.empty() && ids_.size() < kMostCopies && topic == topic_hash_ &&
                    payload == payload_hash_ && std::ranges::find(ids_, id) == ids_.end();
  if (!copy) ids_.clear();
  if (id != 0) ids_.push_back(id);
  topic_hash_ = topic;
  payload_hash_ = payload;
  return copy;
}

}  // namespace twind::ingest
