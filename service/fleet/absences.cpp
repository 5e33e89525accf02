#include "service/fleet/absences.hpp"

#include <utility>

namespace twind::service {

Absences::Absences(const ingest::Decoder& decoder) {
  for (const ingest::SignalTopic& topic : decoder.topics()) {
    tallies_.push_back({topic.signals.size()});
    seen_.resize(seen_.size() + topic.signals.size());
  }
}

std::vector<std::uint32_t> Absences::note(const ingest::Decoder& decoder,
                                          const ingest::Decoded& decoded) {
  for (const ingest::Reading& reading : decoded.readings) {
    if (seen_[reading.signal]) continue;
    seen_[reading.signal] = true;
    Tally& tally = tallies_[decoder.topic_of(reading.signal)];
    tally.unseen -= tally.unseen > 0 ? 1 : 0;
    tally.has_news = true;
  }
  std::vector<std::uint32_t> overdue;
  for (const std::uint32_t topic : decoded.topics) {
    Tally& tally = tallies_[topic];
    const bool counts = !std::exchange(tally.has_news, false) || tally.messages == 0;
    if (tally.unseen == 0) continue;
    if (!decoded.is_complete && (!counts || ++tally.messages < kMessagesBeforeAHint)) continue;
    tally.unseen = 0;
    for (const std::uint32_t signal : decoder.topics()[topic].signals) {
      if (!seen_[signal]) overdue.push_back(signal);
    }
  }
  return overdue;
}

}  // namespace twind::service
