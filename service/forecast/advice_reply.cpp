#include "service/forecast/advice_reply.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

/// A whole number has no ".0".
Json plain_number(double value) {
  const bool is_whole = value == std::round(value) && std::abs(value) < 0x1p53;
  return is_whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

/// The request's own steps, and those that were chosen.
std::vector<PlannedChange> whole_plan(const estimation::Advice& advice, const Question& question,
                                      const Blueprint& blueprint) {
  std::vector<PlannedChange> changes = question.changes;
  for (const PlanStep& step : advice.chosen) {
    const Settable& settable =
        *std::ranges::find(blueprint.settables, step.signal, &Settable::signal);
    const bool is_word = !settable.words.empty();
    const Json value = is_word ? Json(settable.words.at(static_cast<std::size_t>(step.value)))
                               : plain_number(step.value);
    changes.push_back({step.time - question.start, settable.name, is_word ? kNoValue : step.value,
                       to_text(value)});
  }
  std::ranges::stable_sort(changes, {}, &PlannedChange::after);
  return changes;
}

Json plan_json(const std::vector<PlannedChange>& changes) {
  Json plan = Json::array();
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const PlannedChange& change = changes[i];
    if (i == 0 || changes[i - 1].after != change.after ||
        plan.back()["values"].contains(change.name)) {
      plan.push_back(
          {{"after", plain_number(to_seconds(change.after))}, {"values", Json::object()}});
    }
    plan.back()["values"][change.name] = Json::parse(change.text);
  }
  return plan;
}

/// What the figures alone would not say.
void add_warnings(const estimation::Advice& advice, std::vector<std::string>& warnings) {
  const std::size_t members = advice.spec.members;
  if (advice.without_objective > advice.fresh.diverged) {
    warnings.push_back(fmt::format("the objective is not a number for {} of {} members",
                                   advice.without_objective, members));
  }
  if (members == 1 && !advice.probabilities.empty())
    warnings.emplace_back("one member is the best guess alone, and shows no probability");
  for (std::size_t r = 0; r < advice.probabilities.size(); ++r) {
    const Requirement& requirement = advice.spec.requirements[r];
    const auto& rows = advice.fresh.margins[r];
    bool fails_at_once = false;
    for (std::size_t k = 0; k < rows.size(); k += 2 * requirement.checks.size()) {
      fails_at_once |= std::ranges::all_of(rows[k], [](double margin) { return margin < 0; });
    }
    if (fails_at_once && requirement.checks.front() == Duration()) {
      warnings.push_back(
          fmt::format("{} is false at the start; if it need only hold later, give it a `from`",
                      in_quotes(requirement.name)));
    }
  }
}

}  // namespace

Forecast sum_up_advice(const estimation::Advice& advice, Question question,
                       const Blueprint& blueprint, const std::atomic<bool>& cancelled) {
  Json reply = reply_head(question), outlook;
  question.forecast_spec = advice.spec;
  question.token.clear();
  add_warnings(advice, question.warnings);
  Forecast forecast = sum_up(advice.fresh, question, blueprint, cancelled, outlook);
  forecast.advised = whole_plan(advice, question, blueprint);
  reply["feasible"] = advice.feasible;
  reply["plan"] = plan_json(forecast.advised);
  reply["objective"] = nullptr;
  if (!advice.fresh.objective.empty()) {
    const Fan fan = spread_of(advice.fresh.objective);
    reply["objective"] = {
        {"mean", fan.mean[0]}, {"p05", fan.p05[0]}, {"p50", fan.p50[0]}, {"p95", fan.p95[0]}};
  }
  reply["require"] = Json::object();
  for (std::size_t r = 0; r < advice.probabilities.size(); ++r) {
    reply["require"][advice.spec.requirements[r].name] = {{"probability", advice.probabilities[r]}};
  }
  for (const char* key : {"assumes", "warnings"}) {
    if (outlook.contains(key)) reply[key] = outlook[key];
  }
  reply["forecast"] = std::move(outlook);
  forecast.reply = to_text(reply);
  return forecast;
}

}  // namespace twind::service
