#include "estimation/filter/surface_projection.hpp"

#include <algorithm>
#include <cmath>

namespace twind::estimation {
namespace {

constexpr double kClearlyOff = 3;  // sd

}  // namespace

SurfaceProjection::SurfaceProjection(const FilterDesign& design)
    : design_(design), switches_(design.compiled->switches()) {
  if (!switches_.landings.empty()) registers_ = make_registers(design.compiled->graph());
}

bool SurfaceProjection::project(const Context& before, const Covariance& covariance,
                                std::vector<double>& corrected) {
  if (switches_.landings.empty()) return false;
  const Model& model = design_.model();
  const auto execute = [&](const Program& program) {
    run(program, registers_.data(), {&before.past});
  };
  std::ranges::copy(before.values, registers_.begin());
  registers_[model.time_node()] = to_seconds(before.time - before.start);
  if (design_.compiled->steps_use_hour()) {
    registers_[model.hour_node()] = design_.compiled->hour(before.time);
  }
  if (!choose_modes<1>(switches_, registers_.data(), execute)) return false;
  const auto land = [&] {
    for (std::size_t c = 0; c < corrected.size(); ++c) {
      registers_[design_.augmented[c].variable] = corrected[c];
    }
    execute(switches_.landing);
  };
  land();
  // White noise against a constant pull spreads a state by about drift² / pull.
  const auto is_held = [&](const Switches::Landing& landing) {
    const double change = std::abs(registers_[landing.value] - corrected[landing.state]);
    const double sd = covariance.sd(landing.state), drift = design_.drift[landing.state];
    if (!landing.is_in_gap || change == 0) return std::isfinite(change);
    return change <= kClearlyOff * sd && drift * drift <= registers_[landing.pull] * sd;
  };
  if (!std::ranges::all_of(switches_.landings, is_held)) return false;
  // What is correlated with a state goes back with it. That leaves the rest of the way to the
  // switch.
  for (const auto& [state, value, pull, is_in_gap] : switches_.landings) {
    const double change = registers_[value] - corrected[state];
    if (!is_in_gap || change == 0) continue;
    for (std::size_t c = 0; c < corrected.size(); ++c) {
      corrected[c] += covariance(c, state) / covariance(state, state) * change;
    }
    land();
  }
  for (const Switches::Landing& landing : switches_.landings) {
    corrected[landing.state] = registers_[landing.value];
  }
  return true;
}

}  // namespace twind::estimation
