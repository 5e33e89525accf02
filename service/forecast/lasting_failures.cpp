#include "service/forecast/lasting_failures.hpp"

#include <vector>

#include "sim_core/line/line_blueprint.hpp"

namespace twind::service {

void warn_of_lasting_failures(Question& question, const Blueprint& blueprint, const State& state) {
  const auto* plant = dynamic_cast<const line::LineBlueprint*>(&blueprint);
  if (plant == nullptr || question.forecast_spec.for_alarm) return;
  const std::vector<line::Machine>& machines = plant->layout().machines;
  Report report;
  state.report(report);
  std::vector<bool> ends_failed;
  for (std::size_t m = 0; m < machines.size(); ++m) {
    const std::size_t status = blueprint.channels[m].quantity;
    ends_failed.push_back(blueprint.quantities[status].word(report.values[status]) == "failed");
  }
  const auto follow = [&](const Sample& setting) {
    const line::Handle& handle = plant->handle(setting);
    if (handle.kind != line::Handle::Kind::mode) return;
    ends_failed[handle.index] = setting.value == static_cast<double>(line::Mode::failed);
  };
  for (const PlanStep& step : question.forecast_spec.plan) follow(step);
  if (question.advice) {
    for (const estimation::Choice& choice : question.advice->choices)
      follow({question.start, SampleKind::setting, choice.signal, choice.min});
  }
  for (std::size_t m = 0; m < machines.size(); ++m) {
    if (!ends_failed[m] || machines[m].repair) continue;
    question.warnings.push_back(machines[m].name +
                                " stays failed, since the model gives it no repair time");
  }
}

}  // namespace twind::service
