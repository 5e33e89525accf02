#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "ingest/message.hpp"
#include "tools/replay/faults.hpp"

namespace twind::tools {

/// Gives the next message, with `arrival` as the time to send it, and nothing at the end. Those
/// times never go back.
using MessageStream = std::function<std::optional<ingest::Message>()>;

/// A MessageStream as a bad network delivers it: delayed, lost and repeated. It reads no clock, and
/// holds only the messages that are under way.
class Schedule {
 public:
  static constexpr std::size_t kMostUnderWay = 5'000'000;

  Schedule(MessageStream source, Faults faults);

  /// Throws InputError if the faults hold back more than kMostUnderWay messages.
  std::optional<ingest::Message> operator()();

 private:
  /// The draws for one kind of copy: the original or its duplicate.
  struct Delays {
    Random jitter;
    Random late;
  };

  void admit(ingest::Message message);
  Duration draw_delay(Delays& delays) const;
  std::optional<Time> end_of_outage(Time time) const;

  MessageStream source_;
  Faults faults_;
  Random drop_;
  Random duplicate_;
  Delays original_;
  Delays copy_;
  std::multimap<Time, ingest::Message> under_way_;  ///< Equal times keep their order.
  std::optional<Time> first_;
  Time source_time_ = kDawn;  ///< Nothing still to come from the source is earlier.
};

}  // namespace twind::tools
