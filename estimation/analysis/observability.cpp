#include "estimation/analysis/observability.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "estimation/analysis/long_run_behaviour.hpp"
#include "estimation/analysis/sensitivity.hpp"
#include "estimation/identify/connected_sets.hpp"
#include "estimation/kalman/covariance.hpp"
#include "sim_core/base/random.hpp"

namespace twind::estimation {
namespace {

constexpr std::size_t kFieldShapes = 3;
constexpr int kStirs = 8;
constexpr double kCancels = 1e-6;    // A combination of effects this small is none.
constexpr double kTakesPart = 1e-4;  // The least weight of an unknown in such a combination.
constexpr double kLasts = 0.05;      // The share of an error that, left at the end, has not faded.

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

/// A state such as a thermostat's switch: set by events, and never uncertain.
bool is_known_switch(const FilterDesign& design, std::size_t state) {
  const AugmentedState& column = design.augmented[state];
  if (column.sd > 0 || column.starts_from_reading || design.drift[state] > 0) return false;
  const Sparsity& jacobian = design.dynamics->structure().jacobian;
  if (std::ranges::count(jacobian, state, &Entry::row) > 0) return false;
  return std::ranges::any_of(design.model().events(), [&](const ModelEvent& event) {
    return std::ranges::count(event.assigned, column.variable) > 0;
  });
}

/// The readings do depend on such a parameter, but the filter finds no slope to follow.
bool only_delays_inputs(const FilterDesign& design, std::size_t parameter) {
  return design.dynamics->only_delays_inputs(parameter, design.measured());
}

std::vector<Unknown> unknowns_of(const FilterDesign& design) {
  const Model& model = design.model();
  std::vector<Unknown> unknowns;
  for (const AugmentedState& column : design.augmented) {
    if (!column.learned || only_delays_inputs(design, column.variable)) continue;
    unknowns.push_back({model.names()[column.variable], true, column.variable, {1}, column.sd});
  }
  for (std::size_t state = 0, count = 1; state < model.state_count(); state += count) {
    const std::size_t first = model.first_state() + state;
    const ModelField* field = model.field_of(first);
    const auto is_state = [&](std::size_t point) { return point < model.first_output(); };
    count = field ? static_cast<std::size_t>(std::ranges::count_if(field->points, is_state)) : 1;
    if (!field && is_known_switch(design, state)) continue;
    for (std::size_t waves = 0; waves < std::min(kFieldShapes, count); ++waves) {
      std::vector<double> shape;
      shape.reserve(count);
      for (std::size_t i = 0; i < count; ++i) {
        shape.push_back(std::cos(std::numbers::pi * static_cast<double>(waves * (2 * i + 1)) /
                                 static_cast<double>(2 * count)));
      }
      unknowns.push_back({field ? field->name : model.names()[first], false, first, shape,
                          design.augmented[state].sd});
    }
  }
  return unknowns;
}

std::vector<BlindSpot> input_delays(const FilterDesign& design) {
  std::vector<BlindSpot> spots;
  for (const AugmentedState& column : design.augmented) {
    if (!column.learned || !only_delays_inputs(design, column.variable)) continue;
    spots.push_back({.names = {design.model().names()[column.variable]}, .input_delay = true});
  }
  return spots;
}

/// Another value of about the same size, strictly within the bounds.
double moved(const Variable& variable, double value, double amount) {
  if (value + amount < variable.max) return value + amount;
  return value - std::min(amount, (value - variable.min) * amount / (amount + 1 + std::abs(value)));
}

Stir draw_stir(const FilterDesign& design, const Context& start, Random& random) {
  Stir stir;
  for (const SignalSettings& signal : design.settings.signals) {
    if (signal.kind != SampleKind::input) continue;
    const Variable& variable = design.model().variable(signal.variable);
    const double value = start.values[signal.variable];
    const double size = std::min(value != 0 ? std::abs(value) / 2 : 1, variable.max - variable.min);
    stir.values.emplace_back(signal.variable,
                             moved(variable, value, size * random.uniform(0.1, 1)));
  }
  return stir;
}

/// The start, with each state off by some of its uncertainty, so that a model at rest moves too.
Context displaced(const FilterDesign& design, Context start, Random& random) {
  for (const AugmentedState& column : design.augmented) {
    const Variable& variable = design.model().variable(column.variable);
    double& value = start.values[column.variable];
    const double sd = column.starts_from_reading ? 0.1 * std::max(std::abs(value), 1.0) : column.sd;
    if (variable.role == Role::state || (column.learned && value < variable.min + 0.01 * sd)) {
      value = moved(variable, value, sd * random.uniform(0.2, 0.5));
    }
  }
  return start;
}

/// Sorts the unknowns into groups whose effects on the readings cancel.
class Grouping {
 public:
  Grouping(const Model& model, std::span<const Unknown> unknowns, Sensitivities effects,
           const Coverage& coverage)
      : model_(model), coverage_(coverage), unknowns_(unknowns), effects_(std::move(effects)) {
    for (std::vector<double>& column : effects_.readings) {
      lengths_.push_back(std::sqrt(dot(column, column)));
      for (double& entry : column) entry = lengths_.back() > 0 ? entry / lengths_.back() : 0;
    }
    projector_ = null_projector(effects_.readings, kCancels);
  }

  std::vector<BlindSpot> blind_spots() const {
    std::vector<BlindSpot> spots;
    const auto links = [this](std::size_t a, std::size_t b) { return linked(a, b); };
    for (const std::vector<std::size_t>& group : connected_sets(unknowns_.size(), links)) {
      if (takes_part(group.front())) spots.push_back(describe_group(group));
    }
    return spots;
  }

 private:
  double weight(std::size_t a, std::size_t b) const { return projector_[a * unknowns_.size() + b]; }
  bool takes_part(std::size_t a) const { return weight(a, a) > kTakesPart * kTakesPart; }
  bool linked(std::size_t a, std::size_t b) const {
    if (!takes_part(a) || !takes_part(b)) return false;
    return unknowns_[a].name == unknowns_[b].name ||
           std::abs(weight(a, b)) > kTakesPart * std::sqrt(std::max(weight(a, a), weight(b, b)));
  }

  /// What the unseen change of one unknown, with all that hides it, does to the states in the end.
  std::vector<double> aftermath(std::span<const std::size_t> group, std::size_t member) const {
    std::vector<double> left(model_.state_count());
    double largest = 0;
    for (const std::size_t other : group) {
      const double change = weight(member, other) / (lengths_[other] > 0 ? lengths_[other] : 1);
      largest = std::max(largest, std::abs(change));
      for (std::size_t i = 0; i < left.size(); ++i)
        left[i] += change * effects_.last_states[other][i];
    }
    for (double& share : left) share = std::abs(share) / largest;
    return left;
  }

  BlindSpot describe_group(std::span<const std::size_t> group) const {
    BlindSpot spot{.names = {}, .alone = true, .fades = true};
    double missing = 0;
    std::vector<std::size_t> variables;
    for (const std::size_t member : group) {
      for (std::size_t i = 0; i < unknowns_[member].shape.size(); ++i) {
        variables.push_back(unknowns_[member].first + i);
      }
      add_once(spot.names, unknowns_[member].name);
      missing += weight(member, member);
      spot.alone = spot.alone && lengths_[member] == 0;
      spot.fades = spot.fades && !unknowns_[member].learned;
    }
    spot.certain =
        !coverage_.reach_a_sensor(variables) || (!spot.alone && !coverage_.might_differ(variables));
    spot.missing = std::max(1, static_cast<int>(std::lround(missing)));
    for (const std::size_t member : group) {
      const std::vector<double> left = aftermath(group, member);
      for (std::size_t i = 0; i < left.size(); ++i) {
        if (left[i] < kLasts) continue;
        spot.fades = false;
        const ModelField* field = model_.field_of(model_.first_state() + i);
        const std::string& name = field ? field->name : model_.names()[model_.first_state() + i];
        if (std::ranges::count(spot.names, name) == 0) add_once(spot.spoils, name);
      }
    }
    return spot;
  }

  const Model& model_;
  const Coverage& coverage_;
  std::span<const Unknown> unknowns_;
  Sensitivities effects_;
  std::vector<double> lengths_, projector_;
};

std::optional<std::vector<BlindSpot>> blind_spots(const FilterDesign& design,
                                                  const Exercise& exercise,
                                                  std::span<const Unknown> unknowns) {
  if (unknowns.empty()) return std::vector<BlindSpot>();
  const auto coverage = design.dynamics->make_coverage(design.measured(), design.shown);
  auto effects = find_sensitivities(design, exercise, unknowns, *coverage);
  if (!effects) return std::nullopt;
  return Grouping(design.model(), unknowns, std::move(*effects), *coverage).blind_spots();
}

bool is_in(std::span<const BlindSpot> spots, const std::string& name) {
  return std::ranges::any_of(spots, [&](const BlindSpot& spot) {
    return std::ranges::count(spot.names, name) + std::ranges::count(spot.spoils, name) > 0;
  });
}

}  // namespace

Observability find_observability(const FilterDesign& design, const Context& start, Duration least) {
  Observability found;
  for (const SignalSettings& signal : design.settings.signals) {
    if (signal.fuse)
      (signal.kind == SampleKind::input ? found.stirred : found.sensors).push_back(signal.name);
  }
  std::vector<Unknown> unknowns = unknowns_of(design);
  found.left_out = unknowns.size() - std::min(unknowns.size(), kMostUnknowns);
  unknowns.resize(unknowns.size() - found.left_out);

  Random random;
  Exercise exercise{displaced(design, start, random)};
  for (const auto& [variable, value] : draw_stir(design, start, random).values) {
    exercise.start.values[variable] = value;
  }
  const LongRunBehaviour behaviour = find_long_run_behaviour(*design.dynamics, exercise.start);
  found.trial = exercise.length = std::max(behaviour.horizon(), least);
  for (int i = 1; i < kStirs && !found.stirred.empty(); ++i) {
    exercise.stirs.push_back(
        {exercise.length / kStirs * i, draw_stir(design, start, random).values});
  }
  const auto always = blind_spots(design, exercise, unknowns);
  if (!always) return found;
  found.examined = true;
  if (!design.fused.empty()) found.faults = find_isolability(design, exercise);
  for (const BlindSpot& spot : *always)
    (spot.certain ? found.always : found.inconclusive).push_back(spot);
  std::ranges::move(input_delays(design), std::back_inserter(found.always));
  for (const Unknown& unknown : unknowns) {
    if (!is_in(*always, unknown.name)) add_once(found.determined, unknown.name);
  }

  if (!behaviour.ends_at_rest() || !behaviour.rest) return found;
  const Exercise steady{
      {.start = start.start, .time = start.start, .values = behaviour.rest->values},
      exercise.length};
  if (found.faults) found.faults_when_steady = find_isolability(design, steady);
  const auto is_news = [&](const Unknown& unknown, const BlindSpot& spot) {
    return unknown.learned && is_in({&spot, 1}, unknown.name) && !is_in(*always, unknown.name);
  };
  for (const BlindSpot& spot :
       blind_spots(design, steady, unknowns).value_or(std::vector<BlindSpot>())) {
    if (std::ranges::any_of(unknowns,
                            [&](const Unknown& unknown) { return is_news(unknown, spot); })) {
      found.when_steady.push_back(spot);
    }
  }
  return found;
}

}  // namespace twind::estimation
