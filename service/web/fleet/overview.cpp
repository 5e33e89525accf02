#include "service/web/fleet/overview.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace twind::service {
namespace {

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

bool is_shown(const Fleet::Member& member, Show show) {
  const auto any = [](const std::vector<bool>& flags) {
    return std::ranges::find(flags, true) != flags.end();
  };
  if (show == Show::alarms) return any(member.alarmed);
  if (show == Show::unjudged)
    return member.unjudged.empty() ? !member.alarmed.empty() : any(member.unjudged);
  if (show == Show::live) return member.status == "live";
  if (show == Show::degraded) return member.status == "degraded";
  return show == Show::all || member.status == "waiting";
}

void FleetCounts::add(const Fleet::Member& member) {
  live += is_shown(member, Show::live) ? 1 : 0;
  degraded += is_shown(member, Show::degraded) ? 1 : 0;
  waiting += is_shown(member, Show::waiting) ? 1 : 0;
  alarmed += is_shown(member, Show::alarms) ? 1 : 0;
  unjudged += is_shown(member, Show::unjudged) ? 1 : 0;
}

std::string metrics_text(const Fleet& fleet, const Counts& counts, const Json& status) {
  FleetCounts twins;
  for (const auto& [id, member] : fleet.members()) twins.add(member);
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
  out.add("status", "live", twins.live);
  out.add("status", "degraded", twins.degraded);
  out.add("status", "waiting", twins.waiting);
  out.single("twins_behind", "Twins that cannot keep up.",
             status.at("twins_behind").get<std::int64_t>());
  out.single("alarmed_twins", "Twins with an active alarm.", twins.alarmed);
  out.single("unjudged_alarms", "Alarms that have no verdict, or one that is overdue.",
             status.at("unjudged_alarms").get<std::int64_t>());
  expose_counts(out, counts);
  return out.text();
}

}  // namespace twind::service
