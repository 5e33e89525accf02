#include "sim_core/dynamics/dynamics.hpp"

namespace twind {

Context Dynamics::start(const std::map<std::size_t, double>& given, Time time) const {
  Context context{.start = time, .time = time, .values = model().default_values()};
  for (const auto& [variable, value] : given) context.values[variable] = value;
  make_evaluator()->start_states(context.values, {});
  for (const auto& [variable, value] : given) context.values[variable] = value;
  return context;
}

}  // namespace twind
