#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>

#include "service/twin/twin_spec.hpp"

namespace twind::service {

/// The dropouts that a sender declares, as a Sparkplug node does by its death. They follow from
/// the order of messages and not from stamps, so they stay outside the timeline.
class Outages {
 public:
  explicit Outages(const TwinSpec& spec) : spec_(&spec) {}

  /// `why` follows the signal's name in the event.
  void begin(std::uint32_t signal, Time now, std::string_view why, Notices& news);
  void end(std::uint32_t signal, Time now, Notices& news);

  bool is_out(std::uint32_t signal) const { return since_.contains(signal); }

  /// The signal may have died unheard. It is out, unless end() is called for it in time.
  void expect_by(std::uint32_t signal, Time deadline);

  /// Marks the signals that are out at `now`.
  void show(Time now, Report& report, Notices& news);

  void serialise(Archive& archive);

 private:
  const TwinSpec* spec_;
  std::map<std::uint32_t, Time> since_;
  std::set<std::uint32_t> doubted_;
  Time deadline_ = kNever;
};

}  // namespace twind::service
