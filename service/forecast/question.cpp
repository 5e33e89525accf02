#include "service/forecast/question.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "service/requests/request_fields.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

constexpr std::string_view kPlanHelp = R"([{"after": "10s", "values": {"voltage": 18}}])";

/// Shows the value as JSON, so that text stands out where it does not belong.
[[noreturn]] void refuse(std::string_view key, const Json& value, std::string_view remedy) {
  throw InputError(fmt::format("{} is {}; {}", key, in_quotes(to_text(value)), remedy));
}

double number_of(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  return value.is_number() ? value.get<double>() : kNoValue;
}

std::uint64_t whole_field(const Json& request, const std::string& key, std::uint64_t preset,
                          std::uint64_t least, std::uint64_t most) {
  if (!request.contains(key)) return preset;
  const Json& value = request[key];
  const double number = value.is_number() ? value.get<double>() : -1;
  if (value.is_number_unsigned() ||
      (number >= 0 && number < 0x1p64 && number == std::floor(number))) {
    const auto whole = value.get<std::uint64_t>();
    if (whole >= least && whole <= most) return whole;
  }
  refuse(key, value, fmt::format("give a whole number from {} to {}", least, most));
}

std::optional<Duration> length_field(const Json& request, const std::string& key) {
  const std::optional<Duration> length = duration_field(request, key);
  if (length == Duration()) refuse_field(request, key, "give a duration above 0");
  return length;
}

/// How long after `start` something is, given either as a duration or as a time.
Duration offset_field(const Json& object, const std::string& duration_key,
                      const std::string& time_key, Time start, const TwinSpec& spec) {
  if (object.contains(duration_key) == object.contains(time_key)) {
    throw InputError(fmt::format("give either {}, a duration such as \"60s\", or {}, a time",
                                 duration_key, time_key));
  }
  if (const auto duration = duration_field(object, duration_key)) return *duration;
  const Time time = time_field(object, time_key, spec).value_or(start);
  if (time < start || time > start + kLongestDuration) {
    refuse_field(object, time_key,
                 fmt::format("give a time in the 100 years after the twin's present, {}",
                             ingest::format_time(start)));
  }
  return time - start;
}

/// Whole steps from 0, and the horizon even if it is not one of them.
std::vector<Duration> output_times(Duration horizon, std::optional<Duration> step) {
  std::vector<Duration> after;
  if (!step) {
    constexpr auto kSteps = static_cast<std::int64_t>(kDefaultSteps);
    for (std::int64_t i = 0; i <= kSteps; ++i) {
      const Duration time = horizon / kSteps * i + horizon % kSteps * i / kSteps;
      if (after.empty() || time > after.back()) after.push_back(time);
    }
    return after;
  }
  if ((horizon - Duration(1)) / *step >= static_cast<std::int64_t>(kMostSteps)) {
    throw InputError(fmt::format("{} in steps of {} is more than {} steps; ask for a longer step",
                                 describe(horizon), describe(*step), kMostSteps));
  }
  for (Duration time{}; time < horizon; time += *step) after.push_back(time);
  after.push_back(horizon);
  return after;
}

void read_plan_step(const Json& step, const TwinSpec& spec, Time now, Question& question) {
  if (!step.is_object()) refuse("it", step, fmt::format("write a plan as {}", kPlanHelp));
  check_keys(step, {"after", "at", "values"});
  if (!step.contains("values")) {
    throw InputError(fmt::format("it has no values; write a plan as {}", kPlanHelp));
  }
  const Duration after = offset_field(step, "after", "at", question.time, spec);
  const std::vector<Sample> settings = read_settings(step["values"], *spec.blueprint, now + after);
  if (after > question.forecast_spec.horizon) return;
  std::ranges::copy(settings, std::back_inserter(question.forecast_spec.plan));
  for (const auto& [name, value] : step["values"].items()) {
    question.changes.push_back({after, name, number_of(value)});
  }
}

void read_plan(const Json& plan, const TwinSpec& spec, Time now, Question& question) {
  if (!plan.is_array()) refuse("plan", plan, fmt::format("write it as {}", kPlanHelp));
  for (std::size_t i = 0; i < plan.size(); ++i) {
    try {
      read_plan_step(plan[i], spec, now, question);
    } catch (const InputError& error) {
      throw InputError(fmt::format("step {} of the plan: {}", i + 1, error.what()));
    }
    if (question.changes.size() > kMostPlanValues) {
      throw InputError(fmt::format("a plan sets at most {} values in all", kMostPlanValues));
    }
  }
  std::ranges::stable_sort(question.forecast_spec.plan, {}, &Sample::time);
  std::ranges::stable_sort(question.changes, {}, &PlannedChange::after);
}

std::vector<Watch> read_watches(const Json& watch) {
  constexpr std::string_view kHelp = R"(name each condition, as in {"fast": "speed > 250"})";
  if (!watch.is_object()) refuse("watch", watch, kHelp);
  if (watch.size() > kMostWatches) {
    throw InputError(fmt::format("watch has {} conditions; a forecast takes at most {}",
                                 watch.size(), kMostWatches));
  }
  std::vector<Watch> watches;
  for (const auto& [name, condition] : watch.items()) {
    if (!condition.is_string()) refuse("watch " + in_quotes(name), condition, kHelp);
    watches.push_back({name, condition.get<std::string>()});
  }
  return watches;
}

void check_reply_size(const ForecastSpec& forecast_spec, const Blueprint& blueprint) {
  constexpr std::size_t kNumbersOfAFan = 4;
  const auto variables =
      static_cast<std::size_t>(std::ranges::count_if(blueprint.quantities, &Quantity::estimated));
  const std::size_t numbers = variables * forecast_spec.after.size() * kNumbersOfAFan;
  if (numbers <= kMostReplyNumbers) return;
  throw InputError(fmt::format(
      "{} variables at {} times make a reply of {} numbers, and the most is {}; ask for a longer "
      "step",
      variables, forecast_spec.after.size(), numbers, kMostReplyNumbers));
}

}  // namespace

Question read_question(const Json& request, const TwinSpec& spec, const std::string& id, Time now,
                       Duration skew) {
  check_keys(request,
             {"horizon", "until", "step", "members", "seed", "plan", "watch", "deadline", "token"});
  Question question{.id = id, .time = now + skew, .deadline = length_field(request, "deadline")};
  if (request.contains("token")) question.token = to_text(request["token"]);
  ForecastSpec& forecast_spec = question.forecast_spec;
  forecast_spec.horizon = offset_field(request, "horizon", "until", question.time, spec);
  if (forecast_spec.horizon == Duration()) throw InputError("the horizon is 0; look further ahead");
  forecast_spec.after = output_times(forecast_spec.horizon, length_field(request, "step"));
  forecast_spec.members = whole_field(request, "members", forecast_spec.members, 1, kMostMembers);
  forecast_spec.seed = whole_field(request, "seed", forecast_spec.seed, 0,
                                   std::numeric_limits<std::uint64_t>::max());
  if (request.contains("plan")) read_plan(request["plan"], spec, now, question);
  if (request.contains("watch")) forecast_spec.watches = read_watches(request["watch"]);
  check_reply_size(forecast_spec, *spec.blueprint);
  return question;
}

std::vector<Sample> read_settings(const Json& values, const Blueprint& blueprint, Time time) {
  if (!values.is_object() || values.empty()) {
    refuse("values", values, R"(give names and their values, as in {"voltage": 18})");
  }
  std::vector<Sample> settings;
  for (const auto& [name, value] : values.items()) {
    if (value.is_string()) {
      settings.push_back(blueprint.setting(name, value.get<std::string>(), time));
    } else if (value.is_number() || value.is_boolean()) {
      settings.push_back(blueprint.setting(name, number_of(value), time));
    } else {
      refuse(in_quotes(name), value, "give a number");
    }
  }
  return settings;
}

}  // namespace twind::service
