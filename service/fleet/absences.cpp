#include "service/fleet/absences.hpp"

#include <utility>

namespace twind {

Absences::Absences(const Decoder& decoder) {
  for (const SignalTopic& topic : decoder.topics()) {
    watches_.push_back({topic.signals.size()});
    seen_.resize(seen_.size() + topic.signals.size());
  }
}

std::vector<std::uint32_t> Absences::note(const Decoder& decoder, const Decoded& decoded) {
  for (const Reading& reading : decoded.readings) {
    if (seen_[reading.signal]) continue;
    seen_[reading.signal] = true;
    Watch& watch = watches_[decoder.topic_of(reading.signal)];
    watch.unseen -= watch.unseen > 0 ? 1 : 0;
    watch.has_news = true;
  }
  std::vector<std::uint32_t> overdue;
  for (const std::uint32_t topic : decoded.topics) {
    Watch& watch = watches_[topic];
    if (watch.unseen == 0 || (std::exchange(watch.has_news, false) && watch.messages > 0)) continue;
    if (++watch.messages < kMessagesBeforeAHint) continue;
    watch.unseen = 0;
    for (const std::uint32_t signal : decoder.topics()[topic].signals) {
      if (!seen_[signal]) overdue.push_back(signal);
    }
  }
  return overdue;
}

}  // namespace twind
