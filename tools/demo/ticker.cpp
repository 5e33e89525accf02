#include "tools/demo/ticker.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/stamp.hpp"
#include "tools/demo/experiment.hpp"

namespace twind::demo {
namespace {

using Json = nlohmann::json;

const Json& member(const Json& object, const char* key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

double number(const Json& object, const char* key) {
  const Json& value = member(object, key);
  return value.is_number() ? value.get<double>() : std::nan("");
}

std::optional<Stamp> stamp(const Json& object, const char* key) {
  const Json& value = member(object, key);
  return value.is_string() ? parse_stamp(value.get<std::string>(), {}) : std::nullopt;
}

}  // namespace

std::string Ticker::heading() {
  return "    time  voltage     truth    sensor       twin ± sd     friction    error\n"
         "       s        V     rad/s     rad/s           rad/s    N m s/rad\n";
}

void Ticker::see_reading(std::string_view payload) {
  const Json json = Json::parse(payload, nullptr, false);
  const std::optional<Stamp> when = stamp(json, "timestamp");
  if (!when || (!readings_.empty() && when->time <= readings_.back().time)) return;
  if (!start_) start_ = when->time;
  if (readings_.size() == kMostKept) readings_.pop_front();
  readings_.push_back(
      {when->time, number(json, "voltage"), number(json, "speed_true"), number(json, "speed")});
}

void Ticker::see_state(std::string_view payload) {
  const Json json = Json::parse(payload, nullptr, false);
  const std::optional<Stamp> when = stamp(json, "time");
  if (!when || member(json, "status") == "waiting") return;
  const Json& values = member(json, "values");
  if (estimates_.size() == kMostKept) estimates_.pop_front();
  estimates_.push_back({when->time, number(values, "speed"), number(member(json, "sd"), "speed"),
                        number(values, "b")});
}

std::optional<std::string> Ticker::next_line() {
  while (!estimates_.empty()) {
    const Estimate twin = estimates_.front();
    const auto after = std::ranges::upper_bound(readings_, twin.time, {}, &Reading::time);
    if (after == readings_.end()) break;
    estimates_.pop_front();
    if (after == readings_.begin()) continue;
    const Reading& before = *std::prev(after);
    const double share =
        to_seconds(twin.time - before.time) / to_seconds(after->time - before.time);
    return fmt::format("{:8.1f}{:9.1f}{:10.2f}{:10.2f}{:9.2f} ± {:4.2f}{:13.3e}{:+8.2f}%\n",
                       to_seconds(twin.time - *start_), before.voltage,
                       std::lerp(before.truth, after->truth, share),
                       (share < 0.5 ? before : *after).sensor, twin.speed, twin.speed_sd,
                       twin.friction, 100 * (twin.friction / kTrueFriction - 1));
  }
  return std::nullopt;
}

}  // namespace twind::demo
