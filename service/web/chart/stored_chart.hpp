#pragma once

#include <functional>

#include "service/fleet/host.hpp"
#include "service/web/chart/happenings.hpp"
#include "service/web/chart/thinning.hpp"

namespace twind::service {

/// What a store has for a chart.
struct StoredChart {
  std::vector<ChartRow> rows;  ///< On the paced clock, with the twin's present columns.
  Happenings happenings;       ///< As published, and also from before the rows.
};

/// Reads the disk, so it belongs in a Job's `work`. Throws if the store cannot be read.
using StoredChartReader = std::function<StoredChart()>;

/// For the time from `from` to `to`, on the paced clock. Empty without a store.
StoredChartReader read_stored_chart(Host& host, const Twin& twin, Time from, Time to);

}  // namespace twind::service
