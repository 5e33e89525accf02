#include "sim_core/fmi/runtime/fmu.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim_core/fmi/runtime/child_trial.hpp"
#include "sim_core/fmi/runtime/exploration.hpp"
#include "sim_core/fmi/runtime/instance_pool.hpp"

namespace twind::fmi {
namespace {

// Far from its start an FMU shows more of its modes, but it may not be made to go there.
constexpr std::array kSpreads{30.0, 0.1};
constexpr double kParameterShift = 0.05;

constexpr std::string_view kCannotRenew =
    "crashes or leaks memory when it is initialised again and again";

Traits safely_found_traits(const Package& package) {
  for (const double spread : kSpreads) {
    const auto trial = [&] {
      try {
        find_traits(package, spread);
      } catch (const FmuError&) {  // NOLINT(bugprone-empty-catch): it will be met again.
      }
      return 0.0;
    };
    if (!try_in_child(trial)) continue;
    try {
      return find_traits(package, spread);
    } catch (const FmuError& error) {
      throw InputError(package.place, fmt::format("the FMU {}", error.what()));
    }
  }
  throw InputError(package.place, "the FMU crashes or hangs when it is started; export it again");
}

}  // namespace

Fmu::Fmu(const std::filesystem::path& file, const IsNamed& is_named, OnLine on_line)
    : package(file, is_named),
      traits(safely_found_traits(package)),
      renewal(package, traits),
      changes_(package.layout.first_state),
      test_pool_(std::make_unique<InstancePool>(*this, OnLine())),
      pools_(
          [this, log = std::move(on_line)] { return std::make_unique<InstancePool>(*this, log); }) {
  for (std::size_t value = 0; value < changes_.size(); ++value) {
    const Variability variability = package.scalar_of(value).variability;
    if (package.description.is_co_simulation) {
      changes_[value] = variability < Variability::tunable ? Change::at_start : Change::anytime;
    } else if (value >= package.layout.first_input) {
      changes_[value] =
          variability == Variability::continuous ? Change::anytime : Change::at_events;
    }
  }
}

Fmu::~Fmu() = default;

Change Fmu::try_change(std::size_t value) const {
  const std::scoped_lock lock(trying_);
  if (changes_[value] != Change::untried) return changes_[value];
  // An event that only a parameter sets off has no place in a Path.
  const bool is_tunable = package.scalar_of(value).variability == Variability::tunable &&
                          (!traits.has_memory || traits.saves);
  return changes_[value] = follows_when_set(value) ? Change::anytime
                           : is_tunable            ? Change::at_events
                                                   : Change::at_start;
}

// An FMU may take a new value, and yet go on with what it has worked out from the old one. So the
// value must have an effect, and the very same as when the FMU is initialised with it.
bool Fmu::follows_when_set(std::size_t parameter) const {
  const Scalar& scalar = package.scalar_of(parameter);
  if (!scalar.is_real()) return false;
  Point other = package.defaults;
  double& value = other.values[parameter];
  const double shift = kParameterShift * (value == 0 ? scalar.nominal : std::abs(value));
  value += value + shift <= scalar.max ? shift : -shift;
  const auto walk_from = [&](const Point& start) {
    Instance& instance = test_pool_->renewed();
    TestWalk walk(instance, package, instance.start(start).next_event);
    if (instance.held()[parameter] != value) instance.set(parameter, value);
    return walk.through(traits.points);
  };
  try {
    const Readings wanted = walk_from(other);
    return !agree(wanted, traits.baseline, traits.noise()) &&
           agree(walk_from(package.defaults), wanted, traits.noise());
  } catch (const FmuError&) {
    return false;
  }
}

const std::string& Fmu::why_no_replay() const {
  std::call_once(explored_, [&] {
    if (traits.leaves_trace) {
      why_no_replay_ = "keeps a history, as of a delay or a sampled block";
    } else if (!renewal.is_endless()) {
      why_no_replay_ = fmt::format("has discrete state, {}", kCannotRenew);
    } else {
      why_no_replay_ = explore_discrete_states(*this);
    }
  });
  return why_no_replay_;
}

std::string Fmu::why_forward_only() const {
  if (package.description.is_co_simulation) {
    return "the FMU is for Co-Simulation, which cannot be given a state; export it for Model "
           "Exchange: fmuType=\"me\" in OpenModelica, or Model Exchange as the type in Dymola or "
           "Simulink";
  }
  if (!traits.has_memory || why_no_replay().empty() || traits.saves) return {};
  return fmt::format(
      "the FMU {}, and cannot save and restore its state; export it with "
      "canSerializeFMUstate, or leave that part out of the model",
      why_no_replay());
}

std::string Fmu::why_constant(std::size_t value) const {
  if (!package.scalar_of(value).is_real()) return "it is not a Real in the FMU";
  const bool can_restart = traits.has_memory && why_no_replay().empty();
  if (can_restart || change(value) != Change::at_start) return {};
  if (!traits.has_memory && renewal.is_endless()) return {};
  return fmt::format(
      "the FMU takes it only when it is initialised, and {}; export it as tunable, "
      "or as an input",
      traits.has_memory ? why_no_replay() : kCannotRenew);
}

}  // namespace twind::fmi
