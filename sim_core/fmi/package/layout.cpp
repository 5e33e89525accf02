#include "sim_core/fmi/package/layout.hpp"

#include <algorithm>

namespace twind::fmi {
namespace {

std::vector<std::size_t> scalars_where(const ModelDescription& description,
                                       const std::function<bool(const Scalar&)>& holds) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < description.scalars.size(); ++i) {
    if (holds(description.scalars[i])) found.push_back(i);
  }
  return found;
}

bool is_made_up(const Scalar& scalar) {
  return scalar.name.starts_with('_') || scalar.name.starts_with("der(_");
}

std::vector<std::size_t> chosen_parameters(const ModelDescription& description,
                                           const IsNamed& is_named) {
  std::vector<std::size_t> all = scalars_where(
      description, [](const Scalar& one) { return one.causality == Causality::parameter; });
  if (all.size() <= kMostUnnamedParameters) return all;
  std::vector<std::size_t> chosen;
  for (auto array = all.begin(); array != all.end();) {
    const auto end = array + description.scalars[*array].length;
    if (std::any_of(array, end,
                    [&](std::size_t i) { return is_named(description.scalars[i].name); }))
      chosen.insert(chosen.end(), array, end);
    array = end;
  }
  return chosen;
}

}  // namespace

Layout::Layout(const ModelDescription& description, const IsNamed& is_named)
    : values(chosen_parameters(description, is_named)), first_input(values.size()) {
  const auto where = [&](const auto& holds) { return scalars_where(description, holds); };
  for (const std::size_t input :
       where([](const Scalar& one) { return one.causality == Causality::input; })) {
    values.push_back(input);
  }
  first_state = values.size();
  outputs = where([](const Scalar& one) { return one.causality == Causality::output; });
  discrete = where([](const Scalar& one) { return one.variability == Variability::discrete; });
  computed = where([](const Scalar& one) {
    return one.causality >= Causality::output && one.variability != Variability::constant;
  });

  std::vector<bool> is_state(description.scalars.size());
  for (const std::size_t state : description.states) is_state[state] = true;
  if (!description.is_co_simulation)
    values.insert(values.end(), description.states.begin(), description.states.end());
  const auto is_moving_local = [&](std::size_t i) {
    const Scalar& one = description.scalars[i];
    return one.causality == Causality::local && one.variability >= Variability::discrete &&
           !one.is_derivative && !is_state[i] && !is_made_up(one);
  };
  const bool is_small = static_cast<std::size_t>(
                            std::ranges::count_if(computed, is_moving_local)) <= kMostUnnamedLocals;
  for (std::size_t i = 0; i < description.scalars.size(); ++i) {
    const Scalar& one = description.scalars[i];
    if (one.causality < Causality::output || (is_state[i] && !description.is_co_simulation))
      continue;
    if (one.causality == Causality::output || (is_state[i] && !is_made_up(one)) ||
        (is_small && is_moving_local(i)) || is_named(one.name)) {
      shown.push_back(i);
    }
  }
}

}  // namespace twind::fmi
