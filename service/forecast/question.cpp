#include "service/forecast/question.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/clocks/stamp.hpp"
#include "service/forecast/advice_request.hpp"
#include "service/forecast/plan_request.hpp"
#include "service/requests/request_fields.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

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
  refuse_value(key, value, fmt::format("give a whole number from {} to {}", least, most));
}

std::optional<Duration> length_field(const Json& request, const std::string& key) {
  const std::optional<Duration> length = duration_field(request, key);
  if (length == Duration()) refuse_field(request, key, "give a duration above 0");
  return length;
}

Duration horizon_of(const Json& request, Time start, const TwinSpec& spec) {
  if (request.contains("horizon") == request.contains("until")) {
    throw InputError(R"(give either horizon, a duration such as "60s", or until, a time)");
  }
  if (const auto duration = duration_field(request, "horizon")) return *duration;
  const Time time = time_field(request, "until", spec).value_or(start);
  if (time < start || time > start + kLongestDuration) {
    refuse_field(request, "until",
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

std::vector<Watch> read_watches(const Json& watch) {
  constexpr std::string_view kHelp = R"(name each condition, as in {"fast": "speed > 250"})";
  if (!watch.is_object()) refuse_value("watch", watch, kHelp);
  if (watch.size() > kMostWatches) {
    throw InputError(fmt::format("watch has {} conditions; a forecast takes at most {}",
                                 watch.size(), kMostWatches));
  }
  std::vector<Watch> watches;
  for (const auto& [name, condition] : watch.items()) {
    if (!condition.is_string()) refuse_value("watch " + in_quotes(name), condition, kHelp);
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

std::vector<std::string> keys_of(Verb verb) {
  std::vector<std::string> keys{"horizon", "until", "step",     "members", "seed",
                                "plan",    "watch", "deadline", "token"};
  if (verb == Verb::advise) keys.insert(keys.end(), {"choose", "require", "minimize", "maximize"});
  return keys;
}

Question read_question(const Json& request, const TwinSpec& spec, const std::string& id, Time now,
                       Duration skew, Verb verb) {
  check_keys(request, keys_of(verb));
  Question question{
      .id = id, .time = now + skew, .start = now, .deadline = length_field(request, "deadline")};
  if (request.contains("token")) question.token = to_text(request["token"]);
  ForecastSpec& forecast_spec = question.forecast_spec;
  forecast_spec.horizon = horizon_of(request, question.time, spec);
  if (forecast_spec.horizon == Duration()) throw InputError("the horizon is 0; look further ahead");
  forecast_spec.after = output_times(forecast_spec.horizon, length_field(request, "step"));
  forecast_spec.members = whole_field(request, "members", forecast_spec.members, 1, kMostMembers);
  forecast_spec.seed = whole_field(request, "seed", forecast_spec.seed, 0,
                                   std::numeric_limits<std::uint64_t>::max());
  if (request.contains("plan")) read_plan(request["plan"], spec, question);
  if (request.contains("watch")) forecast_spec.watches = read_watches(request["watch"]);
  if (verb == Verb::advise) read_advice(request, spec, question);
  check_reply_size(forecast_spec, *spec.blueprint);
  return question;
}

}  // namespace twind::service
