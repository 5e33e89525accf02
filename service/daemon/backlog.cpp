#include "service/daemon/backlog.hpp"

#include <utility>

#include "ingest/sparkplug/topic.hpp"

namespace twind::service {
namespace {

/// A backlog that shrinks gives up one in so many of its freed places, and so leaves no gap in the
/// readings. The wait lags behind the length, and ends up a quarter below Backlog::kLongestWait.
constexpr std::size_t kPlacesToOneGivenUp = 3;
/// A flood is over when the wait is well below that.
constexpr Duration kWaitAfterAFlood = Backlog::kLongestWait / 3;

}  // namespace

std::int64_t Backlog::add(std::vector<ingest::Message> messages, Terms terms) {
  if (messages.empty()) return 0;
  const Duration wait =
      terms.live && !empty() ? messages.back().arrival - oldest().arrival : Duration();
  const bool stands = wait > kLongestWait;
  if (wait <= (thinned_ ? kWaitAfterAFlood : kLongestWait)) {
    room_at_qos0_ = kMostMessages;
    thinned_ = false;
  }
  std::size_t refused = 0;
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
  // Traffic that could all be taken loses a smaller share than this, even while the room shrinks.
  shrinking_ = stands && refused * kPlacesToOneGivenUp > messages.size();
  thinned_ = thinned_ || shrinking_;
  return static_cast<std::int64_t>(refused);
}

bool Backlog::has_reserve_for(const ingest::Message& message) const {
  return ingest::sparkplug::is_birth_or_death(message.topic) && size() < 2 * kMostMessages &&
         bytes_ + ingest::bytes_of(message) <= 2 * kMostBytes;
}

ingest::Message Backlog::take() {
  ingest::Message message = std::move(messages_.front());
  messages_.pop_front();
  bytes_ -= ingest::bytes_of(message);
  if (shrinking_ && ++freed_ % kPlacesToOneGivenUp == 0 && room_at_qos0_ > 1) --room_at_qos0_;
  return message;
}

}  // namespace twind::service
