#pragma once

#include <optional>

#include "service/fleet/fleet.hpp"
#include "service/web/chart/recent.hpp"
#include "service/web/chart/stored_chart.hpp"
#include "service/web/http.hpp"
#include "service/wire/payloads.hpp"

namespace twind::service {

inline constexpr std::size_t kMostChartPoints = 5000;
inline constexpr std::size_t kMostChartEvents = 5000;  ///< And dropouts.

/// Times are on the paced clock.
struct ChartRequest {
  Time from{}, to{};

  /// Throws InputError for a bad query. `skew` is taken from its times.
  ChartRequest chart_request(const HttpQuery& query, const Twin& twin, Time now, Duration skew);
  std::size_t points = 600;
  std::size_t earlier_events = 0;  ///< How many to add from before `from`.
  bool corrected = true;           ///< Without this, the rollback window is drawn from the trail.
};

/// All that a chart of one twin shows (docs/reference/http.md): its stored past, its trail, and
/// then its rollback window as it stands after all corrections. It does not refer to its twin, so
/// the reply can be made on any thread.
class ChartAnswer {
 public:
  /// `skew` is added to the times.
  ChartAnswer(const Fleet::Member& member, const TwinTrail& trail, const ChartRequest& request,
              Time now, Duration skew);

  /// Once only.
  Json reply(std::optional<StoredChart> stored);

 private:
  /// One signal's, in order of time.
  struct Readings {
    std::vector<Sample> believed, refused;
  };

  void gather_rows(const Twin& twin, const TwinTrail& trail);
  void gather_readings(const Twin& twin, const TwinTrail& trail);
  void join_rows(std::vector<ChartRow> stored);
  void join_happenings(Happenings stored);
  std::size_t most_rows() const;
  Json thinned_rows(Duration span);
  Json thinned_readings(Duration span);
  void add_happenings(Json& chart);

  std::string id_;
  std::shared_ptr<const Blueprint> blueprint_;
  ChartRequest request_;
  Time now_;
  Duration skew_;
  Time replayed_;    ///< From here on, rows are worked out again, and not taken from the trail.
  Time remembered_;  ///< When the trail began.
  std::vector<ChartRow> rows_;
  std::vector<Readings> readings_;
  Happenings happenings_;  ///< With the skew.
  bool thinned_;
  std::shared_ptr<const Json> present_;  ///< The keys that do not depend on the range.
};

}  // namespace twind::service
