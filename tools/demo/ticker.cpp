#include "tools/demo/ticker.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "tools/demo/experiment.hpp"

namespace twind::tools::demo {
namespace {

using Json = nlohmann::json;

constexpr Duration kRareLines = std::chrono::seconds(10);
constexpr std::int64_t kLinesPerScreen = 18;

const Json& member(const Json& object, const char* key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

double number(const Json& object, const char* key) {
  const Json& value = member(object, key);
  return value.is_number() ? value.get<double>() : std::nan("");
}

std::optional<ingest::Stamp> stamp(const Json& object, const char* key) {
  const Json& value = member(object, key);
  return value.is_string() ? ingest::parse_stamp(value.get<std::string>(), {}) : std::nullopt;
}

std::string cells(const Json& values, const std::vector<std::string>& columns) {
  std::string text;
  for (const std::string& column : columns) {
    const Json& value = member(values, column.c_str());
    text += value.is_string() ? fmt::format("{:>12}", value.get<std::string>())
                              : fmt::format("{:12.5g}", number(values, column.c_str()));
  }
  return text;
}

}  // namespace

Ticker::Ticker(const Experiment& experiment, std::string address)
    : experiment_(experiment), address_(std::move(address)) {
  if (experiment.is_motor()) truth_.emplace(experiment);
}

std::string Ticker::heading() const {
  if (!truth_) return fmt::format("    time{:>12}\n", fmt::join(experiment_.subject().columns, ""));
  return "    time  voltage     truth    sensor       twin ± sd     friction    error\n"
         "       s        V     rad/s     rad/s           rad/s    N m s/rad\n";
}

void Ticker::see_reading(std::string_view payload) {
  const Json json = Json::parse(payload, nullptr, false);
  const std::optional<ingest::Stamp> when = stamp(json, "timestamp");
  if (!when) return;
  start_ = std::min(start_, when->time);
  if (when->time < newest_) return;
  newest_ = when->time;
  sensor_ = number(json, "speed");
}

std::string Ticker::line_for_event(std::string_view event) {
  const Json json = Json::parse(event, nullptr, false);
  const Json &kind = member(json, "event"), &message = member(json, "message");
  const bool is_told = kind == "mismatch" || kind == "diagnosis" || kind == "alarm";
  if (!is_told || !message.is_string()) return "";
  return fmt::format("{:>10}: {}\n", kind.get<std::string>(), message.get<std::string>());
}

std::string Ticker::line_for(std::string_view state) {
  const Json json = Json::parse(state, nullptr, false);
  const std::optional<ingest::Stamp> when = stamp(json, "time");
  if (!when || when->time < start_ || member(json, "status") == "waiting") return "";
  const Duration time = when->time - start_;
  const Json& values = member(json, "values");
  std::string lead;
  if (!experiment_.options().length) {
    if (time < next_line_) return "";
    if (time >= kRound) next_line_ = time + kRareLines - std::chrono::milliseconds(500);
    if (++lines_ % kLinesPerScreen == 0) lead = fmt::format("\n{}\n\n{}", address_, heading());
  }
  lead += fmt::format("{:8.1f}", to_seconds(time));
  if (!truth_) return fmt::format("{}{}\n", lead, cells(values, experiment_.subject().columns));

  const double friction = number(values, "b");
  const bool heard = when->time - newest_ < 10 * kSamplePeriod;
  const bool predicted = member(member(member(json, "signals"), "speed"), "status") == "predicted";
  return fmt::format("{}{:9.1f}{:10.2f}{:>10}{:9.2f} ± {:4.2f}{:13.3e}{:+8.2f}%{}\n", lead,
                     truth_->voltage(time), truth_->speed(time),
                     heard ? fmt::format("{:.2f}", sensor_) : "lost", number(values, "speed"),
                     number(member(json, "sd"), "speed"), friction,
                     100 * (friction / true_friction(time) - 1), predicted ? "  predicted" : "");
}

}  // namespace twind::tools::demo
