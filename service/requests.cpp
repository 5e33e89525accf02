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

[[noreturn]] void refuse_rows() {
  throw InputError(fmt::format("that is more than {} rows; ask for a longer step or less time",
                               kMostHistoryRows));
}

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
  if ((to - from) / step >= static_cast<std::int64_t>(kMostHistoryRows)) refuse_rows();
  std::vector<Time> times;
  const Duration past_grid = (from - origin) % step;
  for (Time time = past_grid == Duration() ? from : from - past_grid + step; time <= to;
       time += step) {
    times.push_back(time);
  }
  return times;
}

/// Where `chunk` has the quantity. One that has changed its unit or its kind is another one.
std::optional<std::size_t> column_in(const PastChunk& chunk, const Quantity& quantity) {
  const std::vector<Quantity>& then = *chunk.quantities;
  const auto found = std::ranges::find(then, quantity.name, &Quantity::name);
  if (found == then.end() || found->unit != quantity.unit ||
      found->words.empty() != quantity.words.empty()) {
    return std::nullopt;
  }
  return found - then.begin();
}

void append_column(const PastChunk& chunk, const Quantity& quantity, Json& values, Json& sd) {
  const std::optional<std::size_t> column = column_in(chunk, quantity);
  for (std::size_t row = 0; row < chunk.rows.times.size(); ++row) {
    // A stored row may be from before its variable had this wrap.
    values.push_back(column ? value_payload((*chunk.quantities)[*column],
                                            quantity.shown(chunk.rows.values[row][*column]))
                            : Json());
    if (quantity.estimated) sd.push_back(column ? Json(chunk.rows.sd[row][*column]) : Json());
  }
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

HistoryAnswer::HistoryAnswer(const Twin& twin, const Json& request, Time now, Duration skew)
    : skew_(skew), window_{{twin.spec().blueprint, &twin.spec().blueprint->quantities}, {}} {
  check_keys(request, {"from", "to", "step", "token"});
  const std::optional<Time> from = time_field(request, "from", twin.spec());
  const std::optional<Time> to = time_field(request, "to", twin.spec());
  if (from && to && *from > *to) throw InputError("from is after to; swap them");
  const Timeline& timeline = twin.timeline();
  query_ = {.id = twin.id(),
            .from = from ? *from - skew : timeline.oldest(),
            .to = to ? std::min(*to - skew, now) : now,
            .step = duration_field(request, "step")};
  const Time first = std::max(query_.from, timeline.oldest());
  PastRows& rows = window_.rows;
  rows.times = query_.step ? grid_times(query_.from, first, query_.to, *query_.step)
                           : sample_times(timeline, first, query_.to);
  query_.rows_to = std::min(query_.to, timeline.oldest() - Duration(1));
  query_.most_rows = kMostHistoryRows - std::min(rows.times.size(), kMostHistoryRows);
  Report report;
  timeline.trace(rows.times, [&](Time /*time*/, const State& state) {
    state.report(report);
    apply_dropouts(twin.spec(), report);
    rows.values.push_back(report.values);
    rows.sd.push_back(report.sd);
  });
}

Json HistoryAnswer::reply() const { return rows_payload({}); }

Json HistoryAnswer::reply(const StoredPast& stored) const {
  std::size_t rows = 0;
  for (const PastChunk& chunk : stored.chunks) rows += chunk.rows.times.size();
  if (rows > query_.most_rows) refuse_rows();
  Json payload = rows_payload(stored.chunks);
  Json& events = payload["events"] = Json::array();
  for (const Notice& notice : stored.events) events.push_back(event_payload(query_.id, notice));
  return payload;
}

Json HistoryAnswer::rows_payload(const std::vector<PastChunk>& earlier) const {
  Json times = Json::array();
  const auto append_times = [&](const PastChunk& chunk) {
    for (const Time time : chunk.rows.times) times.push_back(format_time(time + skew_));
  };
  std::ranges::for_each(earlier, append_times);
  append_times(window_);
  Json all_values, all_sd;
  for (const Quantity& quantity : *window_.quantities) {
    Json values = Json::array(), sd = Json::array();
    for (const PastChunk& chunk : earlier) append_column(chunk, quantity, values, sd);
    append_column(window_, quantity, values, sd);
    all_values[quantity.name] = std::move(values);
    if (quantity.estimated) all_sd[quantity.name] = std::move(sd);
  }
  Json payload{{"id", query_.id}, {"time", std::move(times)}, {"values", std::move(all_values)}};
  if (!all_sd.is_null()) payload["sd"] = std::move(all_sd);
  return payload;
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
