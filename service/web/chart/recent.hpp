#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "service/twin/twin.hpp"
#include "service/web/chart/happenings.hpp"
#include "service/web/chart/thinning.hpp"

namespace twind::service {

/// What one twin has lately said and been told, oldest first. The older, the sparser.
struct TwinTrail {
  std::vector<ChartRow>
      rows;  ///< States as they were published, until a TrailTracer has been over them.
  /// For each signal, in order of arrival. Those that were refused are in both.
  std::vector<std::vector<Sample>> readings, refused;
  Happenings happenings;
  Time began = kNever;         ///< When the first state was published.
  Time thinned_to = kDawn;     ///< Rows or readings before this may have been thinned.
  Time untraced = kNever;      ///< The earliest stamp that `rows` do not rest on yet.
  Time charted = kDawn;        ///< When a chart was last asked for.
  Time searched = kDawn;       ///< When refused readings were last looked for,
  Time unsearched = kNever;    ///< and the earliest stamp that has come since.
  std::uint64_t refusals = 0;  ///< As they were counted then.
};

/// The readings stamped from `from` to `to` that the twin's gates refuse, as things stand.
std::vector<Sample> refused_readings(const Timeline& timeline, Time from, Time to);

/// Every twin's trail, so that a chart opens with its past drawn, also with no store. Times are on
/// the paced clock.
class Recent {
 public:
  /// Rows, and readings of each signal, that a trail holds: as many as its share of kBudget bytes
  /// allows, within these bounds.
  static constexpr std::size_t kFewestEntries = 8, kMostEntries = 10'000;
  static constexpr std::size_t kBudget = std::size_t{64} << 20;
  /// A quarter as many events and outages are kept, but at least this many.
  static constexpr std::size_t kFewestEvents = 50;
  static constexpr Duration kLongestSpan = std::chrono::days(1);

  void published(const Twin& twin, Time now, const Report& report);
  void admitted(const Twin& twin, const Sample& sample);
  void announced(const Twin& twin, const Notice& notice);
  /// The rows take the place of those from their first time to their last.
  void corrected(const Twin& twin, std::vector<ChartRow> rows);
  std::size_t size() const { return trails_.size(); }
  void forget(const std::string& id) { trails_.erase(id); }

  /// Empty for a twin that it has not been shown.
  TwinTrail& trail_of(const Twin& twin);

 private:
  void make_room_for_rows(const Twin& twin, TwinTrail& trail) const;
  void find_refused(const Twin& twin, TwinTrail& trail, Time now, const Report& report) const;
  void keep(const Twin& twin, TwinTrail& trail, std::vector<Sample>& samples,
            const Sample& sample) const;
  std::size_t room_for(const Twin& twin) const;

  std::unordered_map<std::string, TwinTrail> trails_;
};

}  // namespace twind::service
