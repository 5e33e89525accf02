#include "service/forecast/advice_request.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/forecast/plan_request.hpp"
#include "service/requests/request_fields.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

using estimation::Choice;

constexpr std::string_view kChoiceHelp =
    R"(write {"min": 0, "max": 2000, "every": "30min"}, {"values": [0, 2000]} or )"
    R"({"to": 2000, "between": ["0s", "9h"]})";
constexpr std::string_view kRequireHelp =
    R"(name each condition, as in {"warm": {"holds": "T >= 21", "from": "8h"}})";

/// The search sees a requirement at the start of each choice, and at least this often in its time.
constexpr std::int64_t kChecksOfARequirement = 24;

/// How long after the question's start a duration or a time is. A time that has passed gives less
/// than 0.
Duration offset_of(const Json& object, const std::string& key, const TwinSpec& spec,
                   const Question& question) {
  if (is_a_time(object[key])) return time_field(object, key, spec).value_or(Time()) - question.time;
  try {
    return duration_field(object, key).value_or(Duration());
  } catch (const InputError&) {
    refuse_field(object, key,
                 R"(give a duration such as "8h", or a time such as 2026-03-01T10:00:00Z)");
  }
}

Choice::Switch read_window(const Json& choice, const TwinSpec& spec, const Question& question) {
  const Duration horizon = question.forecast_spec.horizon;
  if (!choice.contains("between")) return {{}, horizon};
  const Json& between = choice["between"];
  if (!between.is_array() || between.size() != 2)
    refuse_value("between", between,
                 R"(give the earliest and the latest time, as in ["0s", "9h"])");
  const Duration earliest = offset_of({{"between", between[0]}}, "between", spec, question);
  const Duration latest = offset_of({{"between", between[1]}}, "between", spec, question);
  if (earliest > latest) refuse_value("between", between, "give the earlier time first");
  if (earliest > horizon)
    refuse_value("between", between, "it is past the horizon; look further ahead");
  return {std::max(earliest, Duration()), std::clamp(latest, Duration(), horizon)};
}

std::vector<Duration> times_of(const Json& choice, Duration horizon) {
  const Duration every = duration_field(choice, "every").value_or(horizon);
  if (every == Duration()) refuse_field(choice, "every", "give a duration above 0");
  if ((horizon - Duration(1)) / every >= static_cast<std::int64_t>(kMostDecisions)) {
    refuse_field(choice, "every",
                 fmt::format("that is over {} choices in {}; give a longer time", kMostDecisions,
                             describe(horizon)));
  }
  std::vector<Duration> times;
  for (Duration after{}; after < horizon; after += every) times.push_back(after);
  return times;
}

Choice read_choice_of(const std::string& name, const Json& given, const TwinSpec& spec,
                      const Question& question) {
  if (!given.is_object()) refuse_value("it", given, kChoiceHelp);
  check_keys(given, {"min", "max", "values", "every", "to", "between"});
  const auto has = [&](const char* key) { return given.contains(key) ? 1U : 0U; };
  const bool is_range = has("min") + has("max") == 2 && given.size() == 2 + has("every");
  const bool is_list = has("values") == 1 && given.size() == 1 + has("every");
  const bool is_switch = has("to") == 1 && given.size() == 1 + has("between");
  if (!is_range && !is_list && !is_switch) refuse_value("it", given, kChoiceHelp);
  Choice choice;
  const auto value_of = [&](const Json& value) {
    const Sample setting = read_setting(name, value, *spec.blueprint, question.start);
    choice.signal = setting.signal;
    return setting.value;
  };
  if (is_switch) {
    choice.min = choice.max = value_of(given["to"]);
    choice.switches = read_window(given, spec, question);
    return choice;
  }
  if (is_list) {
    const Json& listed = given["values"];
    if (!listed.is_array() || listed.empty() || listed.size() > kMostListedValues)
      refuse_value("values", listed, fmt::format("list from 1 to {} of them", kMostListedValues));
    std::ranges::transform(listed, std::back_inserter(choice.values), value_of);
    std::ranges::sort(choice.values);
    choice.values.erase(std::ranges::unique(choice.values).begin(), choice.values.end());
  }
  choice.min = is_list ? choice.values.front() : value_of(given["min"]);
  choice.max = is_list ? choice.values.back() : value_of(given["max"]);
  if (choice.min > choice.max || !std::isfinite(choice.max - choice.min))
    refuse_value("it", given, "make min the smaller, and keep the two within reason");
  choice.whole =
      std::ranges::find(spec.blueprint->settables, choice.signal, &Settable::signal)->whole;
  choice.times = times_of(given, question.forecast_spec.horizon);
  return choice;
}

std::vector<Choice> read_choices(const Json& choose, const TwinSpec& spec,
                                 const Question& question) {
  if (!choose.is_object() || choose.empty())
    refuse_value("choose", choose,
                 R"(name what may vary, as in {"heater": {"min": 0, "max": 2000}})");
  std::vector<Choice> choices;
  std::size_t decisions = 0;
  for (const auto& [name, given] : choose.items()) {
    try {
      const Choice& choice = choices.emplace_back(read_choice_of(name, given, spec, question));
      decisions += std::max<std::size_t>(choice.times.size(), 1);
      // What the plan does before a switch can only be what is switched from.
      const auto clashes = [&](const PlannedChange& change) {
        return change.name == name &&
               !(choice.switches && change.after <= choice.switches->earliest &&
                 !std::isnan(change.value));
      };
      if (std::ranges::any_of(question.changes, clashes))
        throw InputError("the plan sets it too; keep one of the two");
    } catch (const InputError& error) {
      throw InputError(fmt::format("choose {}: {}", in_quotes(name), error.what()));
    }
    if (decisions > kMostDecisions) {
      throw InputError(
          fmt::format("there are over {} choices in all; give a longer `every`", kMostDecisions));
    }
  }
  return choices;
}

std::vector<Duration> checks_between(Duration from, Duration to, std::span<const Choice> choices) {
  std::vector<Duration> checks{from, to};
  for (const Choice& choice : choices) {
    std::ranges::copy_if(choice.times, std::back_inserter(checks),
                         [&](Duration after) { return after > from && after < to; });
  }
  std::ranges::sort(checks);
  for (std::size_t i = 1, given = checks.size(); i < given; ++i) {
    const Duration start = checks[i - 1], length = checks[i] - start;
    if (length == Duration()) continue;
    const std::int64_t parts =
        std::llround(kChecksOfARequirement * to_seconds(length) / to_seconds(to - from));
    for (std::int64_t part = 1; part < parts; ++part)
      checks.push_back(start + length / parts * part);
  }
  std::ranges::sort(checks);
  checks.erase(std::ranges::unique(checks).begin(), checks.end());
  return checks;
}

void read_requirement(const std::string& name, const Json& written, const TwinSpec& spec,
                      Question& question, estimation::AdviceSpec& advice) {
  const Json given = written.is_string() ? Json{{"holds", written}} : written;
  if (given.is_object()) check_keys(given, {"holds", "from", "to", "probability"});
  if (!given.contains("holds") || !given["holds"].is_string())
    refuse_value("it", given, kRequireHelp);
  const Json probability = given.value("probability", Json(estimation::kDefaultProbability));
  if (!probability.is_number() || probability <= 0 || probability > 1)
    refuse_value("probability", probability, "give a number above 0 and at most 1, such as 0.95");
  const Duration horizon = question.forecast_spec.horizon;
  const Duration from =
      given.contains("from") ? offset_of(given, "from", spec, question) : Duration();
  const Duration to = given.contains("to") ? offset_of(given, "to", spec, question) : horizon;
  if (std::max(from, to) > horizon) {
    refuse_field(
        given, to > horizon ? "to" : "from",
        fmt::format("that is past the horizon of {}; look further ahead", describe(horizon)));
  }
  if (to < Duration()) refuse_field(given, "to", "that has passed; give a time that is to come");
  if (from > to) refuse_field(given, "from", "give a time that is no later than `to`");
  question.forecast_spec.requirements.push_back(
      {name, given["holds"], checks_between(std::max(from, Duration()), to, advice.choices)});
  advice.probabilities.push_back(probability);
}

}  // namespace

void read_advice(const Json& request, const TwinSpec& spec, Question& question) {
  if (!request.contains("choose")) {
    throw InputError(R"(say what may vary, as in "choose": {"heater": {"min": 0, "max": 2000}})");
  }
  estimation::AdviceSpec advice{.start = question.start,
                                .choices = read_choices(request["choose"], spec, question),
                                .maximizes = request.contains("maximize"),
                                .members_stated = request.contains("members"),
                                .is_smooth = !spec.blueprint->runs_by_itself()};
  const Json require = request.value("require", Json::object());
  if (!require.is_object()) refuse_value("require", require, kRequireHelp);
  if (require.size() > kMostRequirements) {
    throw InputError(fmt::format("require has {} conditions; the most is {}", require.size(),
                                 kMostRequirements));
  }
  for (const auto& [name, given] : require.items()) {
    try {
      read_requirement(name, given, spec, question, advice);
    } catch (const InputError& error) {
      throw InputError(fmt::format("require {}: {}", in_quotes(name), error.what()));
    }
  }
  if (advice.maximizes && request.contains("minimize"))
    throw InputError("give minimize or maximize, not both");
  if (const char* key = advice.maximizes ? "maximize" : "minimize"; request.contains(key)) {
    if (!request[key].is_string() || request[key].get_ref<const std::string&>().empty())
      refuse_value(key, request[key], R"(give an expression, such as "cost")");
    question.forecast_spec.objective = request[key];
  } else if (require.empty()) {
    throw InputError("say what makes a plan good: give require, minimize or maximize");
  }
  question.advice = std::move(advice);
}

}  // namespace twind::service
