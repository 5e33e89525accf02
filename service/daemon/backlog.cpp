#include "service/daemon/backlog.hpp"

#include <utility>

#include "ingest/sparkplug/topic.hpp"

namespace twind::service {

std::int64_t Backlog::add(std::vector<ingest::Message> messages, Terms terms) {
  if (messages.empty()) return 0;
  const bool stands =
      terms.live && !empty() && messages.back().arrival - oldest().arrival > kLongestWait;
  if (!stands) room_at_qos0_ = kMostMessages;
  std::int64_t refused = 0;
  for (ingest::Message& message : messages) {
    const bool expendable = terms.live && message.qos == 0;
    const bool full = size() >= (expendable ? room_at_qos0_ : kMostMessages) ||
                      bytes_ + ingest::bytes_of(message) > kMostBytes;
    if (full && (expendable || !terms.held) && !has_reserve_for(message)) {
      ++refused;
      continue;
    }
    bytes_ += ingest::bytes_of(message);
    messages_.push_back(std::move(message));
  }
  // Only now, so that what gathered while the loop was held up once is not taken for a flood.
  if (stands && room_at_qos0_ == kMostMessages) room_at_qos0_ = size();
  return refused;
}

bool Backlog::has_reserve_for(const ingest::Message& message) const {
  return ingest::sparkplug::is_birth_or_death(message.topic) && size() < 2 * kMostMessages &&
         bytes_ + ingest::bytes_of(message) <= 2 * kMostBytes;
}

ingest::Message Backlog::take() {
  ingest::Message message = std::move(messages_.front());
  messages_.pop_front();
  bytes_ -= ingest::bytes_of(message);
  return message;
}

}  // namespace twind::service
