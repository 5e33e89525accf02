#include "service/web/overview.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

constexpr std::array kStatuses{"live", "degraded", "waiting"};

/// Of the alarms that were not judged when the twin last published; of all, if it never has.
std::vector<std::string_view> unjudged_names(const Fleet::Member& member) {
  const std::vector<std::string>& all = member.twin->spec().alarm_names;
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (member.unjudged.empty() || member.unjudged[i]) names.emplace_back(all[i]);
  }
  return names;
}

bool is_shown(const Fleet::Member& member, std::string_view show) {
  if (show == "alarms") return std::ranges::count(member.alarmed, true) > 0;
  if (show == "unjudged") return !unjudged_names(member).empty();
  return show == "all" || show == member.status;
}

std::int64_t count_shown(const Fleet& fleet, std::string_view show) {
  return std::ranges::count_if(fleet.members(),
                               [&](const auto& entry) { return is_shown(entry.second, show); });
}

Json summary_of(const Fleet::Member& member, Time now) {
  const TwinSpec& spec = member.twin->spec();
  Json alarms = Json::array();
  for (std::size_t i = 0; i < member.alarmed.size(); ++i) {
    if (member.alarmed[i]) alarms.push_back(spec.alarm_names[i]);
  }
  return {{"id", member.twin->id()},
          {"model", spec.model},
          {"status", member.status},
          {"age", member.newest == kDawn ? kNoValue : to_seconds(now - member.newest)},
          {"alarms", std::move(alarms)},
          {"unjudged", unjudged_names(member)}};
}

/// Writes metrics, each with its help and type.
class Exposition {
 public:
  void begin(std::string_view name, std::string_view help) {
    name_ = fmt::format("twind_{}", name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                         name.ends_with("_total") ? "counter" : "gauge");
  }
  void add(std::string_view label, std::string_view word, std::int64_t value) {
    text_ += fmt::format("{}{{{}=\"{}\"}} {}\n", name_, label, word, value);
  }
  void single(std::string_view name, std::string_view help, auto value) {
    begin(name, help);
    text_ += fmt::format("{} {}\n", name_, value);
  }
  const std::string& text() const { return text_; }

 private:
  std::string name_, text_;
};

void expose_counts(Exposition& out, const Counts& counts) {
  out.single("messages_total", "Messages on the signals' topics.", counts.messages);
  out.single("malformed_messages_total", "Messages that could not be read in full.",
             counts.malformed);
  out.single("rollbacks_total", "Messages that missed the buffer and were corrected for.",
             counts.rollbacks);
  out.begin("samples_total", "Readings, by what became of them.");
  for (const auto& [name, count] : counts.of_samples()) out.add("outcome", name, count);
  out.single("gated_samples",
             "Accepted readings that were not believed. A correction can lower it.", counts.gated);
  out.begin("missed_deadlines_total", "States that missed their deadline.");
  out.add("outcome", "late", counts.late);
  out.add("outcome", "dropped", counts.dropped);
  out.single("retired_twins_total", "Twins let go after a long silence.", counts.retired);
  out.single("requests_total", "Requests over MQTT and HTTP.", counts.requests);
  out.single("refused_requests_total", "Requests that came too fast.", counts.requests_refused);
  out.begin("forecasts_total", "Forecasts, by how they ended.");
  out.add("outcome", "finished", counts.forecasts);
  out.add("outcome", "refused", counts.forecasts_refused);
  out.add("outcome", "failed", counts.forecasts_failed);
  out.add("outcome", "cancelled", counts.forecasts_cancelled);
  out.add("outcome", "skipped", counts.forecasts_skipped);
}

}  // namespace

Json twins_payload(const Fleet& fleet, const TwinFilter& filter, Time now, Duration skew) {
  if (filter.show != "all" && filter.show != "alarms" && filter.show != "unjudged" &&
      std::ranges::count(kStatuses, filter.show) == 0) {
    throw InputError(fmt::format("show is all, live, degraded, waiting, alarms or unjudged, not {}",
                                 in_quotes(filter.show)));
  }
  const std::string search = lower_case(filter.search);
  const auto holds = [&](const std::string& text) {
    return search.empty() || lower_case(text).find(search) != std::string::npos;
  };
  Json twins = Json::array();
  std::size_t matching = 0;
  for (const auto& [id, member] : fleet.members()) {
    if (!is_shown(member, filter.show) || !(holds(id) || holds(member.twin->spec().model)))
      continue;
    if (matching++ < filter.offset || twins.size() >= filter.limit) continue;
    twins.push_back(summary_of(member, now));
  }
  Json payload{{"time", ingest::format_time(now + skew)},
               {"total", fleet.members().size()},
               {"matching", matching}};
  for (const char* status : kStatuses) payload[status] = count_shown(fleet, status);
  payload["alarmed"] = count_shown(fleet, "alarms");
  payload["unjudged"] = count_shown(fleet, "unjudged");
  payload["twins"] = std::move(twins);
  return payload;
}

std::string metrics_text(const Fleet& fleet, const Counts& counts, const Json& status) {
  Exposition out;
  out.begin("build_info", "Always 1.");
  out.add("version", status.at("version").get<std::string>(), 1);
  out.single("broker_connected", "1 while connected, with the subscriptions granted.",
             status.at("connected") == true ? 1 : 0);
  if (status.contains("store")) {
    out.single("store_failing", "1 while the store cannot be written.",
               status.at("store") == "ok" ? 0 : 1);
  }
  out.single("lag_seconds", "The longest that a state came after it was due, in the last second.",
             status.at("lag").get<double>());
  out.begin("twins", "Twins, by their status.");
  for (const char* name : kStatuses) out.add("status", name, count_shown(fleet, name));
  out.single("twins_behind", "Twins that cannot keep up.",
             status.at("twins_behind").get<std::int64_t>());
  out.single("alarmed_twins", "Twins with an active alarm.", count_shown(fleet, "alarms"));
  out.single("unjudged_alarms", "Alarms that have no verdict, or one that is overdue.",
             status.at("unjudged_alarms").get<std::int64_t>());
  expose_counts(out, counts);
  return out.text();
}

}  // namespace twind::service
