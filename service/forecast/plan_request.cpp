#include "service/forecast/plan_request.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "service/requests/request_fields.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

constexpr std::string_view kPlanHelp = R"([{"after": "10s", "values": {"voltage": 18}}])";
constexpr double kLargestPlannedSd = 1e60;

void require_values(const Json& values) {
  if (values.is_object() && !values.empty()) return;
  refuse_value("values", values, R"(give names and their values, as in {"voltage": 18})");
}

class PlanReader {
 public:
  PlanReader(const TwinSpec& spec, Question& question) : spec_(spec), question_(question) {
    for (const Settable& settable : spec.blueprint->settables) {
      if (settable.takes_rule) ruled_[settable.name] = settable.signal;
    }
  }

  void read_step(const Json& step) {
    if (!step.is_object()) refuse_value("it", step, fmt::format("write a plan as {}", kPlanHelp));
    check_keys(step, {"after", "at", "values"});
    if (!step.contains("values")) {
      throw InputError(fmt::format("it has no values; write a plan as {}", kPlanHelp));
    }
    if (step.contains("after") == step.contains("at")) {
      throw InputError(R"(give either after, a duration such as "60s", or at, a time)");
    }
    const Time time =
        step.contains("at")
            ? time_field(step, "at", spec_).value_or(Time()) - (question_.time - question_.start)
            : question_.start + duration_field(step, "after").value_or(Duration());
    require_values(step["values"]);
    for (const auto& [name, value] : step["values"].items()) {
      Entry entry = read_value(name, value, time);
      if (time <= question_.start + question_.forecast_spec.horizon)
        entries_.push_back(std::move(entry));
    }
  }

  std::size_t size() const { return entries_.size(); }

  /// Of the steps that are past, only each name's last still holds.
  void finish() {
    std::ranges::stable_sort(entries_, {}, [](const Entry& entry) { return entry.step.time; });
    const Time now = question_.start;
    std::map<std::uint32_t, const Entry*> last_past;
    for (const Entry& entry : entries_) {
      if (entry.step.time < now && entry.rule.empty()) last_past[entry.step.signal] = &entry;
    }
    std::vector<Rule>& rules = question_.forecast_spec.rules;
    std::map<std::uint32_t, std::size_t> in_force;  // Places in `rules`.
    for (Entry& entry : entries_) {
      PlanStep& step = entry.step;
      const bool is_replaced =
          step.time < now && entry.rule.empty() && last_past[step.signal] != &entry;
      step.time = std::max(step.time, now);
      if (const auto ended = in_force.extract(step.signal)) rules[ended.mapped()].to = step.time;
      if (is_replaced) continue;
      if (entry.rule.empty()) {
        question_.forecast_spec.plan.push_back(step);
      } else {
        in_force[step.signal] = rules.size();
        rules.push_back({step.signal, entry.rule, step.time});
      }
      entry.change.after = step.time - now;
      question_.changes.push_back(std::move(entry.change));
    }
    std::erase_if(rules, [](const Rule& rule) { return rule.to == rule.from; });
  }

 private:
  struct Entry {
    PlanStep step;
    std::string rule;
    PlannedChange change;
  };

  Entry read_value(const std::string& name, const Json& value, Time time) const {
    const Blueprint& blueprint = *spec_.blueprint;
    PlannedChange change{.name = name, .text = to_text(value)};
    if (const auto ruled = ruled_.find(name); ruled != ruled_.end() && value.is_string()) {
      if (trimmed(value.get_ref<const std::string&>()).empty())
        refuse_value(in_quotes(name), value, "give a number or an expression");
      return {Sample{time, SampleKind::setting, ruled->second}, value.get<std::string>(), change};
    }
    const bool is_uncertain = value.is_object();
    if (is_uncertain) check_keys(value, {"value", "sd"});
    const Json sd = is_uncertain ? value.value("sd", Json(0)) : Json(0);
    if ((is_uncertain && !value.contains("value")) || !sd.is_number() || sd < 0 ||
        sd > kLargestPlannedSd) {
      refuse_value(in_quotes(name), value, R"(write an uncertain value as {"value": 5, "sd": 1})");
    }
    const Json& mean = is_uncertain ? value["value"] : value;
    const Sample setting = read_setting(name, mean, blueprint, time);
    if (!mean.is_string()) change.value = setting.value;
    return {{setting, sd.get<double>()}, {}, change};
  }

  const TwinSpec& spec_;
  Question& question_;
  std::map<std::string_view, std::uint32_t> ruled_;  ///< The settables that take rules.
  std::vector<Entry> entries_;
};

}  // namespace

void read_plan(const Json& plan, const TwinSpec& spec, Question& question) {
  if (!plan.is_array()) refuse_value("plan", plan, fmt::format("write it as {}", kPlanHelp));
  PlanReader reader(spec, question);
  for (std::size_t i = 0; i < plan.size(); ++i) {
    try {
      reader.read_step(plan[i]);
    } catch (const InputError& error) {
      throw InputError(fmt::format("step {} of the plan: {}", i + 1, error.what()));
    }
    if (reader.size() > kMostPlanValues) {
      throw InputError(fmt::format("a plan sets at most {} values in all", kMostPlanValues));
    }
  }
  reader.finish();
}

Sample read_setting(const std::string& name, const Json& value, const Blueprint& blueprint,
                    Time time) {
  if (value.is_string()) return blueprint.setting(name, value.get<std::string>(), time);
  if (value.is_boolean()) return blueprint.setting(name, value.get<bool>() ? 1.0 : 0.0, time);
  if (!value.is_number()) refuse_value(in_quotes(name), value, "give a number");
  return blueprint.setting(name, value.get<double>(), time);
}

std::vector<Sample> read_settings(const Json& values, const Blueprint& blueprint, Time time) {
  require_values(values);
  std::vector<Sample> settings;
  for (const auto& [name, value] : values.items()) {
    settings.push_back(read_setting(name, value, blueprint, time));
  }
  return settings;
}

}  // namespace twind::service
