#include "service/requests/history.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "service/requests/request_fields.hpp"
#include "service/twin/time_grid.hpp"
#include "service/twin/twin.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::service {
namespace {

[[noreturn]] void refuse_rows() {
  throw InputError(fmt::format("that is more than {} rows; ask for a longer step or less time",
                               kMostHistoryRows));
}

/// The stamps in the journal from `from` to `to`; of too many, the newest.
std::vector<Time> sample_times(const Timeline& timeline, Time from, Time to) {
  std::vector<Time> times;
  const auto& journal = timeline.journal().samples();
  auto it = std::make_reverse_iterator(std::ranges::upper_bound(journal, to, {}, &Sample::time));
  for (; it != journal.rend() && it->time >= from; ++it) {
    if (times.empty() || times.back() != it->time) times.push_back(it->time);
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
  TimeGrid{step, origin}.append(times, from, to + Duration(1));
  return times;
}

/// Adds rows to the columns of a reply, which are one for each of `quantities`. A quantity that has
/// changed its unit or its kind since `then` is another one.
void append_rows(const std::vector<Quantity>& then, const PastRows& rows,
                 const std::vector<Quantity>& quantities, std::vector<Json>& values,
                 std::vector<Json>& sd) {
  std::map<std::string_view, std::size_t> columns;
  for (std::size_t i = 0; i < then.size(); ++i) columns[then[i].name] = i;
  for (std::size_t i = 0; i < quantities.size(); ++i) {
    const Quantity& quantity = quantities[i];
    const auto found = columns.find(quantity.name);
    const std::size_t column = found == columns.end() ? 0 : found->second;
    const bool same = found != columns.end() && then[column].unit == quantity.unit &&
                      then[column].words.empty() == quantity.words.empty();
    for (std::size_t row = 0; row < rows.times.size(); ++row) {
      // A stored row may be from before its variable had this wrap.
      values[i].push_back(
          same ? value_payload(then[column], quantity.shown(rows.values[row][column])) : Json());
      if (quantity.estimated) sd[i].push_back(same ? Json(rows.sd[row][column]) : Json());
    }
  }
}

}  // namespace

HistoryAnswer::HistoryAnswer(const Twin& twin, const Json& request, Time now, Duration skew)
    : skew_(skew),
      blueprint_(twin.spec().blueprint),
      window_(twin.spec(), twin.timeline(), plan(twin, request, now)) {}

/// Sets query_, and gives the times of the rows in the window.
std::vector<Time> HistoryAnswer::plan(const Twin& twin, const Json& request, Time now) {
  check_keys(request, {"from", "to", "step", "token"});
  const std::optional<Time> from = time_field(request, "from", twin.spec());
  const std::optional<Time> to = time_field(request, "to", twin.spec());
  if (from && to && *from > *to) throw InputError("from is after to; swap them");
  const Timeline& timeline = twin.timeline();
  query_ = {.id = twin.id(),
            .from = from ? *from - skew_ : timeline.oldest(),
            .to = to ? std::min(*to - skew_, now) : now,
            .step = duration_field(request, "step")};
  if (!from && query_.step && !twin.spec().sync.rollback_stated) {
    // Nobody can know how far the window has stretched, so that is no reason to refuse.
    const double reach = to_seconds(*query_.step) * (kMostHistoryRows - 1);
    const Duration span = std::max(from_seconds(reach), twin.spec().sync.rollback);
    query_.from = std::max(query_.from, query_.to - span);
  }
  const Time first = std::max(query_.from, timeline.oldest());
  std::vector<Time> times = query_.step ? grid_times(query_.from, first, query_.to, *query_.step)
                                        : sample_times(timeline, first, query_.to);
  query_.rows_to = std::min(query_.to, timeline.oldest() - Duration(1));
  query_.most_rows = kMostHistoryRows - std::min(times.size(), kMostHistoryRows);
  return times;
}

bool HistoryAnswer::run() {
  window_.run();
  return window_.done();
}

Json HistoryAnswer::reply() const {
  return rows_payload(query_.id, blueprint_->quantities, {}, window_.rows, skew_);
}

Json HistoryAnswer::reply(const StoredPast& stored) const {
  std::size_t rows = 0;
  for (const PastChunk& chunk : stored.chunks) rows += chunk.rows.times.size();
  if (rows > query_.most_rows) refuse_rows();
  Json payload =
      rows_payload(query_.id, blueprint_->quantities, stored.chunks, window_.rows, skew_);
  Json& events = payload["events"] = Json::array();
  for (const Notice& notice : stored.events) events.push_back(event_payload(query_.id, notice));
  return payload;
}

Json rows_payload(const std::string& id, const std::vector<Quantity>& quantities,
                  const std::vector<PastChunk>& earlier, const PastRows& latest, Duration skew) {
  Json payload{{"id", id}, {"time", Json::array()}, {"values", Json::object()}};
  std::vector<Json> values(quantities.size(), Json::array()), sd = values;
  const auto append = [&](const std::vector<Quantity>& then, const PastRows& rows) {
    for (const Time time : rows.times) payload["time"].push_back(ingest::format_time(time + skew));
    append_rows(then, rows, quantities, values, sd);
  };
  for (const PastChunk& chunk : earlier) append(*chunk.quantities, chunk.rows);
  append(quantities, latest);

  Json all_sd = Json::object();
  for (std::size_t i = 0; i < quantities.size(); ++i) {
    add_member(payload["values"], quantities[i].name, std::move(values[i]));
    if (quantities[i].estimated) add_member(all_sd, quantities[i].name, std::move(sd[i]));
  }
  if (!all_sd.empty()) payload["sd"] = std::move(all_sd);
  return payload;
}

}  // namespace twind::service
