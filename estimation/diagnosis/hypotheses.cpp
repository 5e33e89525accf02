#include "estimation/diagnosis/hypotheses.hpp"

#include <algorithm>

namespace twind::estimation {
namespace {

constexpr std::size_t kMostUnlisted = 32;

std::vector<Hypothesis> every_hypothesis(const FilterDesign& design) {
  std::vector<Hypothesis> all;
  for (std::size_t v = 0; v < design.model().first_state(); ++v) {
    if (design.mentions[v].input_noise || !design.model().why_constant(v).empty()) continue;
    all.push_back({design.model().variable(v).name, Hypothesis::Of::parameter, v});
  }
  for (std::size_t i = 0; i < design.settings.signals.size(); ++i) {
    const SignalSettings& signal = design.settings.signals[i];
    if (!signal.fuse) continue;
    all.push_back({signal.name + ".offset", Hypothesis::Of::offset, i});
    if (!signal.wrap) all.push_back({signal.name + ".gain", Hypothesis::Of::gain, i});
  }
  return all;
}

}  // namespace

std::vector<Hypothesis> hypotheses_of(const FilterDesign& design) {
  std::vector<Hypothesis> all = every_hypothesis(design), chosen = design.settings.faults;
  if (chosen.empty()) return all;
  for (Hypothesis& other : all) {
    const auto lacks = [&](int direction) {
      return std::ranges::none_of(design.settings.faults, [&](const Hypothesis& one) {
        return one.of == other.of && one.subject == other.subject && one.direction != -direction;
      });
    };
    other.listed = !lacks(1) && !lacks(-1);
    other.direction = int{lacks(1)} - int{lacks(-1)};
  }
  std::erase_if(all, [](const Hypothesis& other) { return other.listed; });
  if (all.size() <= kMostUnlisted) chosen.insert(chosen.end(), all.begin(), all.end());
  return chosen;
}

}  // namespace twind::estimation
