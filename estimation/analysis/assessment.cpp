#include "estimation/analysis/assessment.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace twind::estimation {
namespace {

constexpr double kLargeError = 0.01;

void examine(Assessment& found, std::span<const std::optional<Wrap>> wraps) {
  Stepping& stepping = found.request.stepping;
  const Model& model = found.model();
  found.behaviour = find_long_run_behaviour(*found.dynamics, found.start);
  found.horizon = found.request.until.value_or(found.behaviour.horizon());
  if (stepping.step == Duration::zero()) stepping.step = std::max(found.horizon / 100, Duration(1));
  if (const auto& rest = found.behaviour.rest) {
    found.rest = rest->values;
    found.rest.resize(model.variables().size());
    found.dynamics->make_evaluator()->outputs(*rest,
                                              std::span(found.rest).last(model.output_count()), {});
    for (std::size_t v = 0; v < found.rest.size(); ++v) {
      if (const std::optional<Wrap>& wrap = wraps[v]) found.rest[v] = (*wrap)(found.rest[v]);
    }
  }
  if (found.behaviour.kind != LongRunBehaviour::Kind::still && model.state_count() > 0) {
    found.refinement = refine(*found.dynamics, found.start, stepping, found.horizon);
  }
  if (stepping.method != Method::automatic) {
    TrialRun trial(*found.dynamics, found.start);
    Trajectory trajectory(trial.context());
    trajectory.follow(trial, found.start.time + found.horizon);
    found.limits = find_step_limits(*found.dynamics, trajectory.contexts(), stepping.method);
  }
}

}  // namespace

double Assessment::stiffness() const {
  double most = 1;
  for (const Modes* modes : {&behaviour.start_modes, &behaviour.rest_modes}) {
    const auto decays = [](Eigenvalue mode) { return mode.real() < 0; };
    const auto slowest = std::ranges::find_if(modes->values, decays);
    if (slowest != modes->values.end())
      most = std::max(most, modes->fastest() / std::abs(*slowest));
  }
  return most;
}

std::vector<std::string> Assessment::without_unit() const {
  std::vector<std::string> names(model().names().begin(), model().names().end());
  for (const ModelField& field : model().fields()) {
    for (const std::size_t point : field.points) names[point].clear();
    names[field.points.front()] = field.name;
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!model().variable(i).unit.empty()) names[i].clear();
  }
  std::erase(names, "");
  return names;
}

std::vector<std::string> Assessment::concerns() const {
  std::vector<std::string> lines = warnings;
  if (behaviour.kind == LongRunBehaviour::Kind::fails) lines.push_back(behaviour.subject);
  if (behaviour.kind == LongRunBehaviour::Kind::runs_away) {
    lines.push_back(behaviour.subject + " grows without bound, by the equations themselves");
  }
  if (limits && (limits->invents_instability(request.stepping.step) ||
                 limits->invents_oscillation(request.stepping.step))) {
    lines.push_back(limits->verdict(request.stepping.step));
  } else if (refinement &&
             (refinement->error.failure || refinement->error.relative > kLargeError)) {
    lines.push_back(limits
                        ? "the step is too long to be accurate; shorten it, or use --solver auto"
                        : "the result depends on the solver's tolerance; trust only a shorter run");
  }
  if (!observability) return lines;
  const auto add = [&lines](const BlindSpot& spot, std::string_view when) {
    if (spot.fades) return;
    if (spot.input_delay) {
      lines.push_back(fmt::format(
          "a twin cannot learn {}, the delay of an input; measure it with a step test, and fix it",
          spot.names.front()));
      return;
    }
    lines.push_back(fmt::format("the sensors cannot {} {}{}",
                                spot.names.size() > 1 ? "tell apart" : "determine",
                                fmt::join(spot.names, ", "), when));
  };
  for (const BlindSpot& spot : observability->always) add(spot, "");
  for (const BlindSpot& spot : observability->when_steady) {
    if (observability->stirred.empty()) add(spot, " once the asset runs steadily");
  }
  return lines;
}

Assessment assess_model(const CheckRequest& request, const std::shared_ptr<const Model>& model) {
  if (const std::string reason = model->why_forward_only(); !reason.empty())
    throw InputError(reason);
  Assessment found{request, model->compile({}, absl::UTCTimeZone())};
  found.warnings.assign(model->warnings().begin(), model->warnings().end());
  found.start = found.dynamics->start(request.settings);
  std::vector<std::optional<Wrap>> wraps;
  for (const Variable& variable : model->variables()) wraps.push_back(variable.wrap);
  examine(found, wraps);
  return found;
}

Assessment assess_twin(const CheckRequest& request, const FilterDesign& design, Asset asset,
                       std::vector<std::string> warnings) {
  const Model& model = design.model();
  Assessment found{request, design.dynamics};
  found.warnings = std::move(warnings);
  for (const std::string& warning : model.warnings()) {
    if (std::ranges::count(found.warnings, warning) == 0) found.warnings.push_back(warning);
  }
  for (const auto& [variable, value] : request.settings) {
    asset.parameters[model.names()[variable]] = value;
  }
  found.start = design.first_belief(asset).context;
  examine(found, design.wraps);
  found.observability = find_observability(design, found.start, request.until.value_or(Duration()));
  return found;
}

}  // namespace twind::estimation
