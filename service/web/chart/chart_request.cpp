#include <algorithm>

#include <nlohmann/json.hpp>

#include "service/requests/request_fields.hpp"
#include "service/web/chart/chart.hpp"
#include "service/web/query.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::service {

ChartRequest chart_request(const HttpQuery& query, const Twin& twin, Time now, Duration skew) {
  constexpr std::size_t kEarlierEvents = 50;
  const Json keys = as_request(query);
  check_keys(keys, {"since", "until", "span", "points", "store"});
  const std::optional<Time> since = time_field(keys, "since", twin.spec());
  const std::optional<Time> until = time_field(keys, "until", twin.spec());
  const std::optional<Duration> span = duration_field(keys, "span");
  if (since && span) throw InputError("since and span both say where to begin; give one of them");
  if (since && until && *since > *until) throw InputError("since is after until; swap them");
  ChartRequest request;
  request.to = until ? std::clamp(*until - skew, Time(), now) : now;
  const Time kept = std::min(request.to - Recent::kLongestSpan, twin.timeline().oldest());
  const Time from = since ? *since - skew : span ? request.to - *span : kept;
  request.from = std::clamp(from, Time(), request.to);
  request.points = whole_number(query, "points", request.points, 1, kMostChartPoints);
  request.earlier_events = since ? 0 : kEarlierEvents;
  return request;
}

}  // namespace twind::service
