#pragma once

/// The search for the plan that meets some conditions at least cost (docs/reference/advice.md).

#include <atomic>
#include <vector>

#include "estimation/advice/decision_space.hpp"
#include "sim_core/kernel/branch.hpp"
#include "sim_core/kernel/state.hpp"

namespace twind::estimation {

inline constexpr double kDefaultProbability = 0.95;

struct AdviceSpec {
  ForecastSpec forecast{};  ///< With the requirements, any objective, and the steps that are given.
  Time start{};
  std::vector<Choice> choices{};
  std::vector<double> probabilities{};  ///< With which each requirement is to hold.
  bool maximizes = false;               ///< With no objective, the least effort is sought.
  bool members_stated = false;
  bool is_smooth = true;  ///< A little more of a choice changes each member's future a little.
};

struct Advice {
  bool feasible = false;
  std::vector<PlanStep> chosen{};
  ForecastSpec spec{};  ///< Of `fresh`, the members that the search did not see.
  EnsembleResult fresh{};
  std::vector<double> probabilities{};  ///< With which each requirement holds for those.
  std::size_t without_objective = 0;    ///< Those for which it is no finite number.
};

/// Settles the number of members, unless it is stated. Throws InputError at once for a bad
/// expression, or for a search that would be too long.
void size_up_search(const State& state, AdviceSpec& spec);

/// For a spec that has been sized up. The same state and spec give the same bits. Throws InputError
/// if a forecast does, or once `cancelled` is set.
Advice advise(const State& state, const AdviceSpec& spec, const std::atomic<bool>& cancelled);

}  // namespace twind::estimation
