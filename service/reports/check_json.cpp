#include <array>
#include <numbers>

#include <nlohmann/json.hpp>

#include "service/reports/check_report.hpp"

namespace twind::service {
namespace {

// It writes a number that is not finite as null, which here means "none" or "no limit".
using Json = nlohmann::ordered_json;

constexpr std::array kOutcomes{"still", "settles", "oscillates", "cycles",
                               "stops", "drifts",  "runs_away",  "fails"};

Json named_values(const Model& model, std::span<const double> values, std::size_t from,
                  std::size_t to) {
  Json named = Json::object();
  for (std::size_t i = from; i < to; ++i) named[model.names()[i]] = values[i];
  return named;
}

Json steady_state_json(const estimation::Assessment& found) {
  const Model& model = found.model();
  const estimation::LongRunBehaviour& behaviour = found.behaviour;
  Json json{
      {"outcome", kOutcomes.at(static_cast<std::size_t>(behaviour.kind))},
      {"inputs", named_values(model, found.start.values, model.first_input(), model.first_state())},
      {"after", behaviour.seconds},
      {"values", nullptr}};
  if (behaviour.rest) {
    json["values"] = named_values(model, found.rest, model.first_state(), found.rest.size());
    json["stable"] = !behaviour.rest_modes.grow();
  }
  if (!behaviour.subject.empty()) json["subject"] = behaviour.subject;
  if (behaviour.period > 0) json["period"] = behaviour.period;
  if (behaviour.kind == estimation::LongRunBehaviour::Kind::oscillates)
    json["range"] = {behaviour.low, behaviour.high};
  return json;
}

Json modes_json(const estimation::Modes& modes) {
  Json list = Json::array();
  for (const estimation::Eigenvalue mode : modes.values) {
    list.push_back({{"time_constant", 1 / std::abs(mode.real())},
                    {"period", 2 * std::numbers::pi / mode.imag()},
                    {"grows", mode.real() > 0}});
  }
  return list;
}

Json time_constants_json(const estimation::Assessment& found) {
  const estimation::LongRunBehaviour& behaviour = found.behaviour;
  return {{"start", modes_json(behaviour.start_modes)},
          {"steady_state", behaviour.rest ? modes_json(behaviour.rest_modes) : Json()},
          {"complete", behaviour.start_modes.complete && behaviour.rest_modes.complete},
          {"delays_left_out", found.model().has_delays()},
          {"stiffness", found.stiffness()},
          {"stiff", found.stiffness() > estimation::kStiff}};
}

Json error_json(const Model& model, const estimation::RunError& error) {
  if (error.failure) return {{"failure", *error.failure}};
  return {{"state", model.names()[error.variable]},
          {"absolute", error.absolute},
          {"relative", error.relative}};
}

Json solver_json(const estimation::Assessment& found) {
  const Stepping& stepping = found.request.stepping;
  Json json{{"name", name_of(stepping.method)}, {"error", nullptr}};
  if (const auto& refinement = found.refinement) {
    json["horizon"] = to_seconds(refinement->horizon);
    if (refinement->horizon > Duration::zero())
      json["error"] = error_json(found.model(), refinement->error);
    if (refinement->halved)
      json["error_at_half_step"] = error_json(found.model(), *refinement->halved);
  }
  if (const auto& limits = found.limits) {
    json["step"] = to_seconds(stepping.step);
    json["invents_oscillation"] = limits->invents_oscillation(stepping.step);
    json["invents_instability"] = limits->invents_instability(stepping.step);
    json["largest_safe_step"] = limits->safe();
    json["largest_stable_step"] = limits->stable;
  }
  return json;
}

Json spots_json(std::span<const estimation::BlindSpot> spots) {
  Json list = Json::array();
  for (const estimation::BlindSpot& spot : spots) {
    list.push_back({{"names", spot.names},
                    {"missing", spot.missing},
                    {"no_effect", spot.alone},
                    {"fades", spot.fades},
                    {"spoils", spot.spoils}});
  }
  return list;
}

Json names_json(std::span<const estimation::BlindSpot> spots) {
  Json list = Json::array();
  for (const estimation::BlindSpot& spot : spots) list.push_back({{"names", spot.names}});
  return list;
}

Json sensors_json(const estimation::Observability& seen) {
  return {{"examined", seen.examined},
          {"fused", seen.sensors},
          {"varied", seen.stirred},
          {"determined", seen.determined},
          {"undetermined", spots_json(seen.always)},
          {"undetermined_when_steady", spots_json(seen.when_steady)},
          {"inconclusive", names_json(seen.inconclusive)},
          {"trial", to_seconds(seen.trial)},
          {"left_out", seen.left_out}};
}

Json faults_json(const std::optional<estimation::Isolability>& faults) {
  if (!faults) return nullptr;
  return {{"told_apart", faults->told_apart},
          {"alike", faults->alike},
          {"unseen", faults->unseen},
          {"left_out", faults->left_out}};
}

}  // namespace

std::string json_report(const estimation::Assessment& assessment) {
  const Model& model = assessment.model();
  Json declared = Json::object();
  for (const Variable& variable : model.variables()) {
    if (!variable.unit.empty()) declared[variable.name] = variable.unit;
  }
  Json json{{"file", assessment.request.file},
            {"kind", assessment.observability ? "twin" : "model"},
            {"description", model.description()},
            {"states", model.state_count()},
            {"units",
             {{"declared", declared},
              {"missing", assessment.without_unit()},
              {"scalings", model.notes()}}},
            {"steady_state", steady_state_json(assessment)},
            {"time_constants", time_constants_json(assessment)},
            {"solver", solver_json(assessment)}};
  if (const auto& seen = assessment.observability) {
    json["sensors"] = sensors_json(*seen);
    json["faults"] = faults_json(seen->faults);
    json["faults_when_steady"] = faults_json(seen->faults_when_steady);
  }
  json["warnings"] = assessment.concerns();
  json["caveat"] = kCaveat;
  json["caution"] = kCaveat;
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace twind::service
