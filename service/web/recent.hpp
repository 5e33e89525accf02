#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "service/twin/twin.hpp"

namespace twind::service {

/// A stretch of time in which a signal was out.
struct SignalOutage {
  std::string signal;
  Time from{};
  Time to = kNever;  ///< While it lasts.
};

/// What one twin has lately said and been told, oldest first. The older, the sparser.
struct TwinTrail {
  struct Row {
    Time time{};
    std::vector<double> values, sd;
  };

  std::vector<Row> rows;                      ///< States as they were published.
  std::vector<std::vector<Sample>> readings;  ///< For each signal, in order of arrival.
  std::vector<Sample> refused;
  Notices events;
  std::vector<SignalOutage> outages;
  std::uint64_t refusals = 0;  ///< As the last row's report counted them.
};

/// The readings stamped from `from` to `to` that the twin's gates refuse, as things stand.
std::vector<Sample> refused_readings(const Timeline& timeline, Time from, Time to);

/// Every twin's trail, so that a chart opens with its past drawn, also with no store. Times are on
/// the paced clock.
class Recent {
 public:
  /// Rows, and readings of each signal, that a trail holds: as many as its share of kBudget bytes
  /// allows, within these bounds.
  static constexpr std::size_t kFewestEntries = 8, kMostEntries = 2000;
  static constexpr std::size_t kBudget = std::size_t{64} << 20;
  static constexpr std::size_t kMostEvents = 50;  ///< Also of outages and of refused readings.
  static constexpr Duration kLongestSpan = std::chrono::days(1);

  void published(const Twin& twin, Time now, const Report& report);
  void admitted(const Twin& twin, const Sample& sample);
  void announced(const Twin& twin, const Notice& notice);
  void forget(const std::string& id) { trails_.erase(id); }

  /// Empty for a twin that it has not been shown.
  TwinTrail& trail_of(const Twin& twin);

 private:
  std::size_t room_for(const Twin& twin) const;

  std::unordered_map<std::string, TwinTrail> trails_;
};

}  // namespace twind::service
