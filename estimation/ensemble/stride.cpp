#include "estimation/ensemble/stride.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "sim_core/base/local_clock.hpp"
#include "sim_core/equations/model/equation_model.hpp"
#include "sim_core/equations/syntax/tokens.hpp"

namespace twind::estimation {
namespace {

// A prime, so that no round period keeps in step with it.
constexpr double kLongestStride = 23;

// No member is to move by more than this many spreads in a stride. One of twice that fails.
constexpr double kWantedMove = 2;

// A move of this share of a state is rounding.
constexpr double kRounding = 1e-12;

bool reads_the_clock(const EquationModel& model, const Watch& watch,
                     std::span<const std::size_t> variables) {
  for (const Token& token : tokenise({watch.condition, {}})) {
    if (std::ranges::count(kClockNames, token.text) > 0) return true;
  }
  const std::vector<bool> on_time =
      model.graph().affected_by(std::array{model.time_node(), model.hour_node(), model.day_node()});
  return std::ranges::any_of(variables, [&](std::size_t v) { return on_time[model.node_of(v)]; });
}

}  // namespace

std::optional<Stride> Stride::of(const FilterDesign& filter, const Watch& watch,
                                 std::span<const std::size_t> variables) {
  const Model& model = filter.model();
  const std::shared_ptr<const EquationModel> equations = model.equations();
  if (equations.get() != &model || !model.events().empty() || model.has_delays() ||
      filter.dynamics->structure().steps_use_time || reads_the_clock(*equations, watch, variables))
    return std::nullopt;
  const Influence influence = model.influence();
  const std::vector<bool> bears = influence.upstream(variables, Influence::always);
  Stride stride;
  for (std::size_t state = model.first_state(); state < model.value_count(); ++state) {
    if (bears[influence.node_of(state)]) stride.followed_.push_back({state});
  }
  return stride;
}

void Stride::begin(std::span<const EnsembleMember> members) {
  for (auto& [variable, starts] : followed_) {
    starts.clear();
    for (const EnsembleMember& member : members) starts.push_back(member.context.values[variable]);
  }
}

/// From the median gap between neighbours: about two sd of a bell, but only as wide as the clusters
/// where there are several.
double Stride::spread_of(std::span<const double> values) {
  gaps_.assign(values.begin(), values.end());
  std::ranges::sort(gaps_, [](double a, double b) { return std::strong_order(a, b) < 0; });
  std::adjacent_difference(gaps_.begin(), gaps_.end(), gaps_.begin());
  gaps_.front() = 0;
  const auto median = gaps_.begin() + std::ssize(gaps_) / 2;
  std::ranges::nth_element(gaps_, median,
                           [](double a, double b) { return std::strong_order(a, b) < 0; });
  return *median * static_cast<double>(values.size());
}

bool Stride::end(std::span<const EnsembleMember> members, std::size_t crossed) {
  double furthest = 0;  // In spreads.
  for (const auto& [variable, starts] : followed_) {
    const double spread = spread_of(starts);
    for (std::size_t m = 0; m < members.size(); ++m) {
      const double move = std::abs(members[m].context.values[variable] - starts[m]);
      if (move > kRounding * std::abs(starts[m])) furthest = std::max(furthest, move / spread);
    }
  }
  const double growth = kWantedMove / std::max(furthest, kWantedMove / 2);
  cells_ = static_cast<std::size_t>(
      std::clamp(growth * static_cast<double>(crossed), 1.0, kLongestStride));
  if (!members.front().context.ramps.empty()) restart();
  return crossed == 1 || furthest <= 2 * kWantedMove;
}

}  // namespace twind::estimation
