#include "service/forecast/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "service/forecast/input_courses.hpp"

namespace twind::service {
namespace {

/// Without the members that have diverged.
std::vector<double> known(std::span<const double> members) {
  std::vector<double> values(members.begin(), members.end());
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

/// Summed about the first, so that members which agree give exactly their value.
double mean(const std::vector<double>& values) {
  if (values.empty()) return kNoValue;
  double sum = 0;
  for (const double value : values) sum += value - values[0];
  return values[0] + sum / static_cast<double>(values.size());
}

/// Interpolated between the two nearest ranks. Reorders the values.
double percentile(std::vector<double>& values, std::ptrdiff_t percent) {
  if (values.empty()) return kNoValue;
  const std::ptrdiff_t place = (std::ssize(values) - 1) * percent;
  const auto below = values.begin() + place / 100;
  std::ranges::nth_element(values, below);
  if (place % 100 == 0) return *below;
  const double above = *std::min_element(below + 1, values.end());
  return std::lerp(*below, above, static_cast<double>(place % 100) / 100);
}

/// Moves angles by whole turns to within half a turn of their circular mean. The cut is then on the
/// far side of the circle from them, and they can be averaged and ranked as plain numbers.
void gather_angles(std::vector<double>& values, const Wrap& wrap) {
  const double radians = 2 * std::numbers::pi / wrap.period;
  double sines = 0, cosines = 0;
  for (const double value : values) {
    sines += std::sin(radians * value);
    cosines += std::cos(radians * value);
  }
  const double centre = wrap(std::atan2(sines, cosines) / radians);
  for (double& value : values) value = wrap.nearest(value, centre);
}

Fan fan_of(const Blueprint& blueprint, std::size_t index, std::span<const double> values,
           std::size_t members) {
  const Quantity& quantity = blueprint.quantities[index];
  Fan fan{index};
  for (; !values.empty(); values = values.subspan(members)) {
    std::vector<double> row = known(values.first(members));
    if (quantity.wrap) gather_angles(row, *quantity.wrap);
    fan.mean.push_back(quantity.shown(mean(row)));
    fan.p05.push_back(quantity.shown(percentile(row, 5)));
    fan.p50.push_back(quantity.shown(percentile(row, 50)));
    fan.p95.push_back(quantity.shown(percentile(row, 95)));
  }
  return fan;
}

// Not interpolated, so that a percentile is finite exactly when the probability reaches it.
Crossing crossing_of(std::span<const double> first, std::span<const double> at_end) {
  std::vector<double> times = known(first);
  if (times.empty()) return {};
  std::ranges::sort(times);
  const auto when = [&](std::size_t percent) { return times[(times.size() * percent - 1) / 100]; };
  const auto crossed =
      std::ranges::partition_point(times, [](double t) { return std::isfinite(t); });
  const double typical = times[static_cast<std::size_t>(crossed - times.begin()) / 2];
  const auto share = [](const std::vector<double>& values, auto counts) {
    return static_cast<double>(std::ranges::count_if(values, counts)) /
           static_cast<double>(values.size());
  };
  return {
      share(times, [](double time) { return std::isfinite(time); }), when(5), when(50), when(95),
      share(known(at_end), [](double truth) { return truth != 0; }), typical};
}

Json reply_of(const Forecast& forecast, const EnsembleResult& result, const Question& question,
              const Blueprint& blueprint) {
  const ForecastSpec& forecast_spec = question.forecast_spec;
  Json reply = reply_head(question);
  for (const Duration after : forecast_spec.after) reply["after"].push_back(to_seconds(after));
  reply["members"] = forecast_spec.members;
  reply["diverged"] = forecast.diverged;
  if (forecast.diverged > 0) reply["divergence"] = result.divergence;
  reply["track_record"] = nullptr;
  if (const auto& track = result.track_record) {
    reply["track_record"] = {{"forecasts", track->forecasts}, {"coverage", track->coverage}};
  }
  reply["assumes"] = Json::object();
  for (const auto& [input, word] : question.assumes) add_member(reply["assumes"], input, word);
  if (!question.warnings.empty()) reply["warnings"] = question.warnings;
  reply["values"] = Json::object();
  for (const Fan& fan : forecast.fans) {
    reply["values"][blueprint.quantities[fan.quantity].name] = {
        {"mean", fan.mean}, {"p05", fan.p05}, {"p50", fan.p50}, {"p95", fan.p95}};
  }
  const std::size_t courses = forecast_spec.futures.size() * forecast_spec.after.size();
  if (courses > 0 && courses <= kMostReplyNumbers)
    reply["futures"] = input_courses(forecast_spec, question.start, blueprint);
  reply["watch"] = Json::object();
  for (std::size_t i = 0; i < forecast_spec.watches.size(); ++i) {
    const Crossing& crossing = forecast.crossings[i];
    reply["watch"][forecast_spec.watches[i].name] = {{"probability", crossing.probability},
                                                     {"p05", crossing.p05},
                                                     {"p50", crossing.p50},
                                                     {"p95", crossing.p95},
                                                     {"at_end", crossing.at_end}};
  }
  return reply;
}

}  // namespace

Json reply_head(const Question& question) {
  Json reply{{"id", question.id}};
  if (!question.token.empty()) reply["token"] = Json::parse(question.token);
  reply["time"] = ingest::format_time(question.time);
  return reply;
}

Fan spread_of(std::span<const double> members) {
  std::vector<double> row = known(members);
  return {0, {mean(row)}, {percentile(row, 5)}, {percentile(row, 50)}, {percentile(row, 95)}};
}

Forecast sum_up(const EnsembleResult& result, const Question& question, const Blueprint& blueprint,
                const std::atomic<bool>& cancelled, Json& reply) {
  Forecast forecast{.diverged = result.diverged,
                    .warnings = question.warnings,
                    .futures = question.forecast_spec.futures};
  for (std::size_t i = 0; i < result.values.size() && !cancelled; ++i) {
    if (result.values[i].empty()) continue;
    forecast.fans.push_back(fan_of(blueprint, i, result.values[i], question.forecast_spec.members));
  }
  for (std::size_t i = 0; i < result.readings.size(); ++i) {
    forecast.readings.push_back(fan_of(blueprint, blueprint.channels[i].quantity,
                                       result.readings[i], question.forecast_spec.members));
  }
  if (cancelled) return forecast;
  for (std::size_t i = 0; i < result.first.size(); ++i) {
    forecast.crossings.push_back(crossing_of(result.first[i], result.at_end[i]));
  }
  if (!question.forecast_spec.for_alarm) reply = reply_of(forecast, result, question, blueprint);
  return forecast;
}

Forecast run_forecast(Branch& branch, const Question& question, const Blueprint& blueprint,
                      const std::atomic<bool>& cancelled) {
  try {
    Json reply;
    Forecast forecast = sum_up(branch.run(cancelled), question, blueprint, cancelled, reply);
    if (cancelled) return failed_forecast(question, "the forecast was cancelled");
    forecast.reply = to_text(reply);
    return forecast;
  } catch (const std::exception& error) {
    return failed_forecast(question, error.what());
  }
}

Forecast failed_forecast(const Question& question, std::string error) {
  Json reply = reply_head(question);
  reply["error"] = error;
  return {.error = std::move(error), .reply = to_text(reply)};
}

}  // namespace twind::service
