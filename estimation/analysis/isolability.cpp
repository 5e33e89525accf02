#include "estimation/analysis/isolability.hpp"

#include <cmath>

#include "estimation/diagnosis/hypotheses.hpp"
#include "estimation/identify/connected_sets.hpp"

namespace twind::estimation {
namespace {

// Two effects are alike if one leaves less than this share of the other unexplained.
constexpr double kSineOfAlike = 0.001;

// In sd of the noise: a doubling that does less than this to all the readings together is not seen.
constexpr double kLeastEffectSeen = 1e-3;

}  // namespace

std::optional<Isolability> find_isolability(const FilterDesign& design, const Exercise& exercise) {
  std::vector<Hypothesis> faults = hypotheses_of(design);
  std::erase_if(faults, [](const Hypothesis& fault) { return !fault.listed; });
  Isolability found{.left_out = faults.size() - std::min(faults.size(), kMostFaultsExamined)};
  faults.resize(faults.size() - found.left_out);
  std::vector<Unknown> unknowns;
  unknowns.reserve(faults.size());
  for (const Hypothesis& fault : faults) {
    unknowns.push_back({.name = fault.name,
                        .first = variable_of(design, fault),
                        .of_signal = signal_of(design, fault) ? &fault : nullptr});
  }
  const auto coverage = design.dynamics->make_coverage(design.measured(), design.shown);
  const auto effects = find_sensitivities(design, exercise, unknowns, *coverage);
  if (!effects) return std::nullopt;

  const std::vector<std::vector<double>>& readings = effects->readings;
  std::vector<double> lengths;
  for (std::size_t a = 0; a < faults.size(); ++a) {
    const bool has_no_slope =
        faults[a].of == Hypothesis::Of::parameter &&
        design.dynamics->only_delays_inputs(faults[a].subject, design.measured());
    lengths.push_back(has_no_slope ? 0 : std::sqrt(dot(readings[a], readings[a])));
  }
  // An input's signal that reads high means a truth that is low.
  const auto direction = [&](std::size_t a) {
    const SignalSettings* signal = signal_of(design, faults[a]);
    return faults[a].direction * (signal && signal->kind == SampleKind::input ? -1 : 1);
  };
  const auto alike = [&](std::size_t a, std::size_t b) {
    if (std::min(lengths[a], lengths[b]) < kLeastEffectSeen) return false;
    const double cosine = dot(readings[a], readings[b]) / lengths[a] / lengths[b];
    return 1 - cosine * cosine < kSineOfAlike * kSineOfAlike &&
           cosine * direction(a) * direction(b) >= 0;
  };
  for (const std::vector<std::size_t>& group : connected_sets(faults.size(), alike)) {
    std::vector<std::string>& names = group.size() > 1 ? found.alike.emplace_back()
                                      : lengths[group[0]] < kLeastEffectSeen ? found.unseen
                                                                             : found.told_apart;
    for (const std::size_t member : group) names.push_back(faults[member].name);
  }
  return found;
}

}  // namespace twind::estimation
