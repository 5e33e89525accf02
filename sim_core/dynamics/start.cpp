#include "sim_core/dynamics/start.hpp"

#include "sim_core/equations/compiled/evaluator.hpp"

namespace twind {

Motion start_of(const std::shared_ptr<const CompiledModel>& compiled,
                const std::map<std::size_t, double>& given, Time time) {
  Motion motion{.start = time, .time = time, .values = compiled->model().default_values()};
  for (const auto& [variable, value] : given) motion.values[variable] = value;
  Evaluator(compiled).start_states(motion.values);
  for (const auto& [variable, value] : given) motion.values[variable] = value;
  return motion;
}

}  // namespace twind
