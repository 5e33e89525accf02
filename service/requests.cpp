#include "service/requests.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/stamp.hpp"
#include "service/forecast/question.hpp"
#include "service/request_fields.hpp"
#include "service/twin.hpp"
#include "sim_core/input_error.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

constexpr int kDeepestRequest = 16;

/// The stamps in the journal from `from` to `to`; of too many, the newest.
std::vector<Time> sample_times(const Timeline& timeline, Time from, Time to) {
  std::vector<Time> times;
  const auto& journal = timeline.journal();
  for (auto it = journal.rbegin(); it != journal.rend() && it->time >= from; ++it) {
    if (it->time <= to && (times.empty() || times.back() != it->time)) times.push_back(it->time);
    if (times.size() == kMostHistoryRows) break;
  }
  std::ranges::reverse(times);
  return times;
}

/// The times that are whole steps after `origin`, from `from` to `to`.
std::vector<Time> grid_times(Time origin, Time from, Time to, Duration step) {
  if (step == Duration()) throw InputError("step is 0; leave it out to get every sample's time");
  if (from > to) return {};
  if ((to - from) / step >= static_cast<std::int64_t>(kMostHistoryRows)) {
    throw InputError(fmt::format("that is more than {} rows; ask for a longer step or less time",
                                 kMostHistoryRows));
  }
  std::vector<Time> times;
  const Duration past_grid = (from - origin) % step;
  for (Time time = past_grid == Duration() ? from : from - past_grid + step; time <= to;
       time += step) {
    times.push_back(time);
  }
  return times;
}

std::vector<Time> history_times(const Timeline& timeline, const Json& request, Time now,
                                Duration skew) {
  const std::optional<Time> from = time_field(request, "from"), to = time_field(request, "to");
  if (from && to && *from > *to) throw InputError("from is after to; swap them");
  const Time origin = from ? *from - skew : timeline.oldest();
  const Time first = std::max(origin, timeline.oldest());
  const Time last = to ? std::min(*to - skew, now) : now;
  const std::optional<Duration> step = duration_field(request, "step");
  return step ? grid_times(origin, first, last, *step) : sample_times(timeline, first, last);
}

}  // namespace

Json parse_request(std::string_view payload) {
  if (payload.size() > kLongestRequest) {
    throw InputError(fmt::format("a request is at most {} bytes", kLongestRequest));
  }
  if (trimmed(payload).empty()) return Json::object();
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth <= kDeepestRequest) return true;
    throw InputError(fmt::format("a request nests at most {} deep", kDeepestRequest));
  };
  Json request = Json::parse(payload, limit_depth, false);
  if (request.is_object()) return request;
  throw InputError(fmt::format("a request is a JSON object, not {}", in_quotes(payload)));
}

Json history_reply(const Twin& twin, const Json& request, Time now, Duration skew) {
  check_keys(request, {"from", "to", "step", "token"});
  const auto& quantities = twin.spec().blueprint->quantities;
  Json times = Json::array();
  std::vector<Json> values(quantities.size(), Json::array()), sd = values;
  Report report;
  twin.timeline().trace(history_times(twin.timeline(), request, now, skew),
                        [&](Time time, const State& state) {
                          state.report(report);
                          apply_dropouts(twin.spec(), report);
                          times.push_back(format_time(time + skew));
                          for (std::size_t i = 0; i < quantities.size(); ++i) {
                            values[i].push_back(value_payload(quantities[i], report.values[i]));
                            sd[i].push_back(report.sd[i]);
                          }
                        });
  Json reply{{"id", twin.id()}, {"time", std::move(times)}};
  for (std::size_t i = 0; i < quantities.size(); ++i) {
    reply["values"][quantities[i].name] = std::move(values[i]);
    if (quantities[i].estimated) reply["sd"][quantities[i].name] = std::move(sd[i]);
  }
  return reply;
}

std::vector<Sample> read_set(const Json& request, const Blueprint& blueprint, Time now) {
  check_keys(request, {"values", "reset", "token"});
  const bool resets = request.contains("reset");
  if (resets == request.contains("values") || (resets && request["reset"] != true)) {
    throw InputError(R"(set takes either {"values": {"NAME": 1.5}} or {"reset": true})");
  }
  if (resets) return {blueprint.reset(now)};
  return read_settings(request["values"], blueprint, now);
}

}  // namespace twind
