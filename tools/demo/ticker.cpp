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
  if (!when) return;
  start_ = std::min(start_, when->time);
  if (when->time < newest_) return;
  newest_ = when->time;
  sensor_ = number(json, "speed");
}

std::string Ticker::line_for(std::string_view state) const {
  const Json json = Json::parse(state, nullptr, false);
  const std::optional<Stamp> when = stamp(json, "time");
  if (!when || when->time < start_ || member(json, "status") == "waiting") return "";
  const Duration time = when->time - start_;
  const Json& values = member(json, "values");
  const double friction = number(values, "b");
  const bool heard = when->time - newest_ < 10 * kSamplePeriod;
  const bool predicted = member(member(member(json, "signals"), "speed"), "status") == "predicted";
  return fmt::format("{:8.1f}{:9.1f}{:10.2f}{:>10}{:9.2f} ± {:4.2f}{:13.3e}{:+8.2f}%{}\n",
                     to_seconds(time), truth_.voltage(time), truth_.speed(time),
                     heard ? fmt::format("{:.2f}", sensor_) : "lost", number(values, "speed"),
                     number(member(json, "sd"), "speed"), friction,
                     100 * (friction / kTrueFriction - 1), predicted ? "  predicted" : "");
}

}  // namespace twind::demo
