#include "service/files/sections/twin_alarms.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "ingest/topics/topic_pattern.hpp"
#include "service/alarms/alarmed_state.hpp"
#include "service/forecast/forecast_scheduler.hpp"
#include "service/requests/request_fields.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

Json json_of(const TomlValue& value) {  // NOLINT(misc-no-recursion): at most kDeepestToml deep.
  Json json = value.is_table() ? Json::object() : Json::array();
  if (value.is_table()) {
    for (const TomlValue& entry : value.entries()) json[entry.key()] = json_of(entry);
  } else if (value.is_array()) {
    for (const TomlValue& element : value.elements()) json.push_back(json_of(element));
  } else if (value.is_number()) {
    json = Json::parse(value.text(), nullptr, false);  // An integer keeps all its digits.
    if (!json.is_number_integer()) json = value.number();
  } else {
    json = value.is_boolean() ? Json(value.boolean()) : Json(value.text());
  }
  return json;
}

std::span<const TomlValue> tables_of(const TomlValue& file, std::string_view key,
                                     std::string_view example) {
  const std::span<const TomlValue> entries = entries_of(file, key);
  if (entries.size() > kMostAlarms) {
    file.at(key).refuse(fmt::format("has more than {} entries; remove some", kMostAlarms));
  }
  for (const TomlValue& entry : entries) {
    if (!entry.is_table()) entry.refuse(fmt::format("must be a table such as {}", example));
  }
  return entries;
}

bool is_mentioned(std::string_view name, std::span<const TomlValue> alarms) {
  return std::ranges::any_of(alarms, [name](const TomlValue& alarm) {
    return std::ranges::any_of(alarm.entries(), [name](const TomlValue& key) {
      return key.text().find(name) != std::string::npos;
    });
  });
}

Duration read_wait(const TomlValue& alarm) {
  return alarm.find("for") ? alarm.at("for").duration() : Duration();
}

/// A time at which the request could be put.
Time time_to_try(const Json& request, const TwinSpec& spec) {
  const std::optional<Time> until = time_field(request, "until", spec);
  Duration longest = 1s;
  for (const Json& step : request.value("plan", Json::array())) {
    if (!step.is_object()) continue;
    longest = std::max(longest, duration_field(step, "after").value_or(Duration()));
  }
  if (until) return *until - longest;
  // A requirement's times must lie within the horizon.
  Time last = kDawn;
  for (const Json& requirement : request.value("require", Json::object())) {
    for (const char* key : {"from", "to"}) {
      if (requirement.contains(key) && is_a_time(requirement[key]))
        last = std::max(last, time_field(requirement, key, spec).value_or(kDawn));
    }
  }
  return last == kDawn ? Time() : last;
}

/// Puts the request to a twin that has just started, short of running it. Gives its horizon.
Duration try_request(const Json& request, const TwinSpec& spec, Verb verb) {
  const Blueprint& blueprint = *spec.blueprint;
  const Time time = time_to_try(request, spec);
  Question question = read_question(request, spec, "", time, {}, verb);
  if (blueprint.channels.empty()) return question.forecast_spec.horizon;
  const std::unique_ptr<State> state = blueprint.make_state({});
  Report report;
  state->report(report);
  const Channel& channel = blueprint.channels.front();
  const double value = report.values[channel.quantity];
  Notices ignored;
  feed(*state, {time, channel.kind, 0, std::isfinite(value) ? value : 0}, ignored);
  settle(*state, time, ignored);
  if (question.advice) {
    question.advice->forecast = question.forecast_spec;
    estimation::size_up_search(*state, *question.advice);
  } else {
    state->branch(question.forecast_spec);
  }
  return question.forecast_spec.horizon;
}

RecurringForecast read_recurring(const TomlValue& entry, const Json& request, const TwinSpec& spec,
                                 Verb verb = Verb::forecast) {
  RecurringForecast recurring{.name = entry.key(), .request = to_text(request), .verb = verb};
  try {
    recurring.every = std::clamp<Duration>(try_request(request, spec, verb) / 10, 1s, 1h);
  } catch (const InputError& error) {
    entry.refuse(fmt::format("cannot be {}: {}", verb == Verb::advise ? "answered" : "forecast",
                             error.what()));
  }
  if (const auto* every = entry.find("every")) {
    recurring.every = every->duration();
    if (recurring.every < kShortestEvery) {
      every->refuse(
          fmt::format("is {}, but must be at least {}", every->text(), describe(kShortestEvery)));
    }
  }
  return recurring;
}

RecurringForecast read_published(const TomlValue& entry, const TwinSpec& spec, Verb verb) {
  if (!ingest::valid_id(entry.key())) {
    entry.refuse(
        fmt::format("cannot end a topic; name it as you would an id: {}", ingest::kIdHelp));
  }
  std::vector<std::string> keys = keys_of(verb);
  keys.emplace_back("every");
  entry.allow_only(keys);
  Json request = json_of(entry);
  request.erase("every");
  return read_recurring(entry, request, spec, verb);
}

RecurringForecast read_future_alarm(const TomlValue& entry, const TwinSpec& spec) {
  FutureAlarm alarm{.text = entry.at("when").string(),
                    .within = read_duration_above_zero(entry.at("within")),
                    .wait = read_wait(entry)};
  if (const auto* probability = entry.find("probability")) {
    alarm.probability = probability->number();
    if (alarm.probability <= 0 || alarm.probability > 1) {
      probability->refuse(fmt::format("is {}, but must be above 0 and at most 1; write 0.5 for 50%",
                                      probability->text()));
    }
  }
  const double within = to_seconds(alarm.within);
  Json request{{"horizon", within}, {"step", within}};
  request["watch"]["when"] = alarm.text;
  if (const auto* clear = entry.find("clear")) request["watch"]["clear"] = clear->string();
  if (const auto* members = entry.find("members")) request["members"] = json_of(*members);
  if (const auto* plan = entry.find("plan")) request["plan"] = json_of(*plan);
  RecurringForecast recurring = read_recurring(entry, request, spec);
  recurring.alarm = std::move(alarm);
  return recurring;
}

PresentAlarm read_present_alarm(const TomlValue& entry, std::span<const std::string> names,
                                const EquationModel* model) {
  for (const std::string_view key : {"probability", "every", "members", "plan"}) {
    if (const auto* value = entry.find(key)) {
      value->refuse(R"(is for an alarm on the future; say how far to look, as in within = "30s")");
    }
  }
  const TomlValue& when = entry.at("when");
  PresentAlarm alarm{entry.key(), when.string(),
                     Formula(when.string(), names, when.place(), model)};
  if (const auto* clear = entry.find("clear")) {
    alarm.clear.emplace(clear->string(), names, clear->place(), model);
  }
  alarm.wait = read_wait(entry);
  return alarm;
}

}  // namespace

void read_alarms(const TomlValue& file, const EquationModel* model, absl::TimeZone zone,
                 TwinSpec& spec) {
  const Blueprint& blueprint = *spec.blueprint;
  const auto alarms = tables_of(file, "alarms", R"({ when = "speed > 250" })");
  PresentAlarms present{{}, {}, zone};
  std::set<std::string_view> shown;
  for (const Quantity& quantity : blueprint.quantities) shown.insert(quantity.name);
  for (const Settable& settable : blueprint.settables) {
    if (settable.value && !shown.contains(settable.name) && is_mentioned(settable.name, alarms))
      present.constants.push_back(settable);
  }
  for (std::uint32_t i = 0; i < blueprint.channels.size() && model != nullptr; ++i) {
    const Channel& channel = blueprint.channels[i];
    if (channel.kind == SampleKind::sensor && is_mentioned(channel.name + ".", alarms))
      present.sensors.push_back(i);
  }
  present.names = condition_names(blueprint, present);

  RecurringForecasts recurring_forecasts;
  for (const TomlValue& entry : alarms) {
    entry.allow_only({"when", "for", "clear", "within", "probability", "every", "members", "plan"});
    if (entry.find("within")) {
      recurring_forecasts.list.push_back(read_future_alarm(entry, spec));
    } else {
      present.list.push_back(read_present_alarm(entry, present.names, model));
      spec.alarm_names.push_back(entry.key());
    }
  }
  for (const RecurringForecast& recurring : recurring_forecasts.list)
    spec.alarm_names.push_back(recurring.name);
  for (const TomlValue& entry : tables_of(file, "forecasts", R"({ horizon = "60s" })")) {
    recurring_forecasts.list.push_back(read_published(entry, spec, Verb::forecast));
  }
  for (const TomlValue& entry : tables_of(file, "advice", R"({ horizon = "9h", choose = ... })")) {
    recurring_forecasts.list.push_back(read_published(entry, spec, Verb::advise));
  }
  if (!present.list.empty())
    spec.present_alarms = std::make_shared<PresentAlarms>(std::move(present));
  if (!recurring_forecasts.list.empty())
    spec.recurring_forecasts = std::make_shared<RecurringForecasts>(std::move(recurring_forecasts));
}

}  // namespace twind::service
