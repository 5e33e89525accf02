#include "estimation/ensemble/screening.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/kernel/sampling_plan.hpp"

namespace twind::estimation {
namespace {

// With kicks this many times as large, one kick in a stride takes a member over a line more often
// than those of all its cells would.
constexpr double kLoudness = 4;

/// How many members it takes to tell as much as one that is independent of the rest. Neighbours
/// share the luck of a plan, and narrowing draws all towards a mean that few members know poorly.
std::size_t members_alike(const EnsembleDesign& design) {
  double narrowest = 1;
  if (design.drifts && design.filter.sources.tunes_itself) {
    for (const Duration after : design.cells)
      narrowest = std::min(narrowest, design.track.widening(to_seconds(after)));
  }
  const bool has_luck =
      design.plans.is_uncertain() ||
      std::ranges::any_of(design.plans.changes(), [](const auto& change) { return change.sd > 0; });
  return (has_luck ? 2 : 1) * static_cast<std::size_t>(std::lround(1 / narrowest));
}

/// Fewer kicks make fewer excursions, so the members must also stay clear of much larger ones.
/// Those alone would not do, as noise can also keep a condition from coming true.
std::optional<EnsembleResult> stride_clear(EnsembleDesign& design, std::size_t members,
                                           const std::atomic<bool>& cancelled) {
  const std::optional<Stride> stride =
      Stride::of(design.filter, design.spec.watches.front(), design.batch->variables(0));
  if (!stride) return std::nullopt;
  const auto run = [&](double loudness) {
    return Ensemble(design, cancelled, Pilot{members, 0, stride, loudness}).run();
  };
  try {
    std::optional<EnsembleResult> result = run(1);
    return result && (!design.drifts || run(kLoudness)) ? result : std::nullopt;
  } catch (const InputError&) {  // Too much work, which the real members may not take.
    return std::nullopt;
  }
}

}  // namespace

std::optional<EnsembleResult> screen(EnsembleDesign& design, const std::atomic<bool>& cancelled) {
  const ForecastSpec& spec = design.spec;
  if (spec.chance_of_interest <= 0) return std::nullopt;
  const std::vector<SamplingStage> stages =
      sampling_plan(spec.members, spec.chance_of_interest, members_alike(design));
  if (auto result = stride_clear(design, stages.front().members, cancelled)) return result;
  for (const auto& [members, most_hits] : stages) {
    if (members == spec.members) break;
    if (auto result = Ensemble(design, cancelled, Pilot{members, most_hits}).run()) return result;
  }
  return std::nullopt;
}

}  // namespace twind::estimation
