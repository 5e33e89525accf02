#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ingest/clocks/device_clock.hpp"
#include "ingest/payload/decoder.hpp"
#include "service/twin/twin_spec.hpp"

namespace twind::service {

/// How far ahead of our clock a stamp may be. Such a sample waits until its time has come.
inline constexpr Duration kMostAhead = std::chrono::seconds(5);

/// How long a message may wait unread and still be judged as of its arrival.
inline constexpr Duration kLongestUnread = std::chrono::minutes(1);

/// How and when a message came.
struct Arrival {
  Time time{};      ///< On the paced clock.
  Duration skew{};  ///< The host's wall clock less the paced one.
  bool retained = false;
  Duration most_ahead = kMostAhead;  ///< More on a clock that runs fast, as a link's jitter is.
  bool expendable = false;           ///< Sent at QoS 0, so a flood may cost it its place.
  Duration queued{};                 ///< As Message::queued, where that is long enough to matter.
};

/// Puts one twin's stamps on the paced clock, whichever clock wrote them.
class Stamper {
 public:
  explicit Stamper(const TwinSpec& spec) : spec_(&spec) {}

  /// Learns what one message says of the clocks. Call it before stamp().
  void observe(std::span<const ingest::Reading> readings, const Arrival& arrival, Notices& news);

  /// Empty if the reading has no stamp that can be placed.
  std::optional<Time> stamp(const ingest::Reading& reading, const Arrival& arrival);

  /// How often a clock's offset has changed.
  std::uint64_t lessons() const { return lessons_; }

  /// Takes note of a sample that an earlier process stamped.
  void recall(const Sample& sample);

  void serialise(Archive& archive);

 private:
  void follow_host(std::span<const ingest::Reading> readings, const Arrival& arrival);
  bool on_device_clock(const ingest::Reading& reading) const;
  void make_clocks();
  std::size_t clock_of(std::uint32_t signal) const { return clock_of_[signal]; }

  const TwinSpec* spec_;
  std::vector<ingest::DeviceClock> clocks_;  ///< By signal; empty until one is needed.
  std::vector<std::uint32_t> clock_of_;      ///< Likewise, the signal whose clock each one uses.
  Duration frame_{};                         ///< The host's skew that the devices last agreed with.
  Duration skew_{};                          ///< The host's skew at the last message.
  std::uint64_t lessons_ = 0;
};

}  // namespace twind::service
