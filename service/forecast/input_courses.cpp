#include "service/forecast/input_courses.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace twind::service {
namespace {

/// Each value counts for as long as it was held.
double mean_over_time(const Series& past) {
  double sum = 0;
  for (std::size_t i = 1; i < past.size(); ++i)
    sum += past[i - 1].value * to_seconds(past[i].time - past[i - 1].time);
  return sum / to_seconds(past.back().time - past.front().time);
}

Time first_set(const ForecastSpec& forecast_spec, std::uint32_t signal) {
  Time first = kNever;
  for (const PlanStep& step : forecast_spec.plan) {
    if (step.signal == signal) first = std::min(first, step.time);
  }
  for (const Rule& rule : forecast_spec.rules) {
    if (rule.signal == signal) first = std::min(first, rule.from);
  }
  return first;
}

}  // namespace

Json input_courses(const ForecastSpec& forecast_spec, Time start, const Blueprint& blueprint) {
  Json courses = Json::object();
  for (const InputFuture& future : forecast_spec.futures) {
    const std::string& name =
        std::ranges::find(blueprint.settables, future.signal, &Settable::signal)->name;
    const bool interpolated = std::ranges::any_of(blueprint.channels, [&](const Channel& channel) {
      return channel.interpolated && blueprint.quantities[channel.quantity].name == name;
    });
    const Time end = first_set(forecast_spec, future.signal);
    const double usual = future.resampled ? mean_over_time(future.series) : kNoValue;
    std::vector<double> course(forecast_spec.after.size(), kNoValue);
    for (std::size_t i = 0; i < course.size() && start + forecast_spec.after[i] < end; ++i) {
      course[i] = future.resampled
                      ? usual
                      : value_at(future.series, start + forecast_spec.after[i], interpolated)
                            .value_or(kNoValue);
    }
    add_member(courses, name, course);
  }
  return courses;
}

}  // namespace twind::service
