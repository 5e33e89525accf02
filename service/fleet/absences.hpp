#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ingest/payload/decoder.hpp"

namespace twind::service {

/// After this many messages on its topic without a signal's field, the log says so.
inline constexpr std::int64_t kMessagesBeforeAHint = 10;

/// The most signals whose absence is explained at once, since each explanation surveys the message.
inline constexpr std::size_t kMostAbsencesExplained = 8;

/// Finds the signals that a twin file's messages never hold. Where signals take turns on a topic,
/// all get theirs: after the first message, only those that bring no new signal are counted.
class Absences {
 public:
  explicit Absences(const ingest::Decoder& decoder);

  /// Whether messages on this one of Decoder::topics() are still counted.
  bool awaits(std::uint32_t topic) const { return tallies_[topic].unseen > 0; }

  bool seen(std::uint32_t signal) const { return seen_[signal]; }

  /// Takes what the decoder has just made of a message. Returns the signals that are now overdue,
  /// each once.
  std::vector<std::uint32_t> note(const ingest::Decoder& decoder, const ingest::Decoded& decoded);

 private:
  struct Tally {
    std::size_t unseen = 0;  ///< 0 too once they are overdue.
    std::int64_t messages = 0;
    bool has_news = false;  ///< In the message at hand.
  };

  std::vector<Tally> tallies_;
  std::vector<bool> seen_;
};

}  // namespace twind::service
