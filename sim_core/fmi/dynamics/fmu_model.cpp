#include "sim_core/fmi/dynamics/fmu_model.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "sim_core/base/text.hpp"
#include "sim_core/equations/model/equation_model.hpp"
#include "sim_core/fmi/dynamics/fmu_dynamics.hpp"
#include "sim_core/fmi/runtime/fmu.hpp"

namespace twind::fmi {
namespace {

/// Places in Layout::shown, less the outputs that have given their names to states.
std::vector<std::size_t> own_places(const Fmu& fmu) {
  std::vector<std::size_t> places(fmu.package.layout.shown.size());
  std::iota(places.begin(), places.end(), 0);
  for (const Traits::State& state : fmu.traits.states) {
    if (state.alias) std::erase(places, *state.alias);
  }
  return places;
}

Declaration declaration_of(const Fmu& fmu, const Scalar& scalar, Role role, double value) {
  Declaration declaration{};
  Variable& variable = declaration.variable;
  variable = {.name = scalar.name,
              .role = role,
              .unit = scalar.unit,
              .value = std::isfinite(value) ? value : 0,
              .place = fmu.package.place,
              .description = scalar.description,
              .is_whole = !scalar.is_real()};
  if (role == Role::state) {
    // Only the FMU knows the rate. That there is one tells a condition that the value glides.
    if (scalar.variability == Variability::continuous) declaration.equation = {"1", variable.place};
  } else if (scalar.type == Type::boolean) {
    std::tie(variable.min, variable.max) = std::pair(0, 1);
  } else if (scalar.min < scalar.max && value >= scalar.min && value <= scalar.max) {
    std::tie(variable.min, variable.max) = std::pair(scalar.min, scalar.max);
  }
  return declaration;
}

ModelSource source_of(const Fmu& fmu) {
  const ModelDescription& description = fmu.package.description;
  const Layout& layout = fmu.package.layout;
  ModelSource source{description.description.empty() ? description.name : description.description};
  for (std::size_t value = 0; value < layout.values.size(); ++value) {
    const Role role = value < layout.first_input   ? Role::parameter
                      : value < layout.first_state ? Role::input
                                                   : Role::state;
    const auto alias =
        role == Role::state ? fmu.traits.states[value - layout.first_state].alias : std::nullopt;
    const Scalar& scalar = description.scalars[alias ? layout.shown[*alias] : layout.values[value]];
    source.declarations.push_back(
        declaration_of(fmu, scalar, role, fmu.traits.start.values[value]));
  }
  for (const std::size_t shown : own_places(fmu)) {
    source.declarations.push_back(declaration_of(fmu, description.scalars[layout.shown[shown]],
                                                 Role::state, fmu.traits.shown[shown]));
  }
  return source;
}

}  // namespace

std::shared_ptr<const FmuModel> FmuModel::load(const std::filesystem::path& file,
                                               const IsNamed& is_named, OnLine on_line) {
  const auto fmu = std::make_shared<const Fmu>(file, is_named, std::move(on_line));
  return std::make_shared<const FmuModel>(fmu,
                                          std::make_shared<const EquationModel>(source_of(*fmu)));
}

FmuModel::FmuModel(std::shared_ptr<const Fmu> fmu, std::shared_ptr<const EquationModel> equations)
    : fmu_(std::move(fmu)), equations_(std::move(equations)) {
  const Package& package = fmu_->package;
  const Layout& layout = package.layout;
  description_ = equations_->description();
  notes_.assign(equations_->notes().begin(), equations_->notes().end());
  for (std::size_t v = 0; v < equations_->variables().size(); ++v) {
    Variable variable = equations_->variable(v);
    if (v >= layout.values.size()) {
      variable.role = Role::output;
    } else if (const Scalar& scalar = package.scalar_of(v);
               variable.role == Role::state && scalar.min < scalar.max) {
      std::tie(variable.min, variable.max) = std::pair(scalar.min, scalar.max);
    }
    if (v < layout.values.size()) value_of_[layout.values[v]] = v;
    adopt(variable);
  }
  rows_.resize(state_count());
  std::iota(rows_.begin(), rows_.end(), 0);
  for (const std::size_t place : own_places(*fmu_)) {
    own_outputs_.push_back(layout.shown[place]);
    rows_.push_back(state_count() + place);
  }
  if (fmu_->traits.has_memory) {
    std::vector<std::size_t> states(state_count());
    std::iota(states.begin(), states.end(), first_state());
    events_ = {{"switch", package.place},
               {"reinit", package.place, std::move(states)},
               {"terminate", package.place, {}, true}};
  }
  if (const auto& unknown = package.description.unknown_units; !unknown.empty()) {
    notes_.push_back(package.place.say(
        fmt::format("variables in {} are taken to have no unit, since twind does not know it",
                    in_quotes(fmt::format("{}", fmt::join(unknown, ", "))))));
  }
  if (!fmu_->traits.repeats && !fmu_->traits.leaves_trace) {
    notes_.push_back(package.place.say(
        "the FMU solves equations from its last answer, so results repeat only to about 1e-6"));
  }
  refuse_what_cannot_glide();
}

void FmuModel::refuse_what_cannot_glide() const {
  if (equations_->has_delays()) {
    throw InputError(fmu_->package.place,
                     "an expression cannot look into an FMU's past; put the delay in the model");
  }
  for (std::size_t v = 0; v < first_state(); ++v) {
    const bool is_ruled = equations_->source().rules.contains(names()[v]);
    if ((!is_ruled && !variable(v).interpolated) || fmu_->change(v) == Change::anytime) continue;
    throw InputError(
        fmu_->package.place,
        fmt::format("the FMU takes {} only in steps, so it cannot {}", in_quotes(names()[v]),
                    is_ruled ? "follow an expression; give it numbers"
                             : "be interpolated; leave out `interpolate`"));
  }
}

std::shared_ptr<const Dynamics> FmuModel::compile(std::span<const std::size_t> extra_columns,
                                                  absl::TimeZone zone) const {
  return std::make_shared<FmuDynamics>(std::shared_ptr<const FmuModel>(shared_from_this(), this),
                                       extra_columns, zone);
}

std::shared_ptr<const Model> FmuModel::with_rules(std::span<const Rule> rules, Time start) const {
  return std::make_shared<const FmuModel>(fmu_, equations_->with_rules(rules, start)->equations());
}

std::shared_ptr<const Model> FmuModel::with_equations(ModelSource source) const {
  return std::make_shared<const FmuModel>(fmu_,
                                          std::make_shared<const EquationModel>(std::move(source)));
}

bool FmuModel::takes_disturbance(std::size_t variable) const {
  return fmu_->traits.states[variable - first_state()].has_own_rate;
}

bool FmuModel::starts_from_a_number(std::size_t variable) const {
  return fmu_->traits.states[variable - first_state()].starts_from_a_number;
}

std::string FmuModel::why_forward_only() const {
  const std::string reason = fmu_->why_forward_only();
  return reason.empty() ? reason : fmu_->package.place.say(reason);
}

std::string FmuModel::why_constant(std::size_t variable) const {
  return fmu_->why_constant(variable);
}

// Where the FMU does not say, what was seen must do. But a rate may rest on more in another mode.
std::vector<std::size_t> FmuModel::causes(std::size_t row) const {
  const ModelDescription& description = fmu_->package.description;
  const bool is_rate = row < state_count();
  const Scalar& scalar =
      description
          .scalars[is_rate ? description.derivatives[row] : own_outputs_[row - state_count()]];
  std::vector<std::size_t> found = fmu_->traits.causes[rows_[row]];
  if (scalar.dependencies) {
    for (const std::size_t cause : *scalar.dependencies) {
      const auto value = value_of_.find(cause);
      if (value != value_of_.end() && value->second >= first_input())
        found.push_back(value->second);
    }
  } else if (is_rate && fmu_->traits.has_memory) {
    for (std::size_t v = first_input(); v < first_output(); ++v) found.push_back(v);
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

// After the variables come a node for each rate, one for all parameters and one for the events.
Influence FmuModel::influence() const {
  const auto node = [](std::size_t index) { return static_cast<std::uint32_t>(index); };
  const std::uint32_t rates = node(variables().size()), parameters = rates + node(state_count());
  const std::uint32_t events = parameters + 1;
  Influence::Edges edges;
  for (std::uint32_t v = 0; v < value_count(); ++v) {
    if (v < first_input()) edges.emplace_back(v, parameters);
    if (events_.empty()) continue;
    edges.emplace_back(v, events);
    if (v >= first_state()) edges.emplace_back(events, v);
  }
  for (std::uint32_t row = 0; row < rows_.size(); ++row) {
    const std::uint32_t effect = row < state_count() ? rates + row : node(first_state() + row);
    for (const std::size_t cause : causes(row)) edges.emplace_back(node(cause), effect);
    edges.emplace_back(parameters, effect);
    if (row < state_count()) edges.emplace_back(effect, node(first_state() + row));
  }
  const Influence written = equations_->influence();
  for (std::size_t v = equations_->first_output(); v < variables().size(); ++v) {
    const std::vector<bool> reads = written.upstream({&v, 1}, Influence::never);
    for (std::uint32_t cause = 0; cause < equations_->value_count(); ++cause) {
      if (reads[cause]) edges.emplace_back(cause, node(v));
    }
  }
  std::vector<std::uint32_t> nodes(variables().size());
  std::iota(nodes.begin(), nodes.end(), 0);
  return {events + 1, value_count(), std::move(nodes), std::move(edges)};
}

}  // namespace twind::fmi
