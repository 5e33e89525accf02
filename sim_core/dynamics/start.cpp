#include "sim_core/dynamics/start.hpp"

#include "sim_core/equations/compiled/evaluator.hpp"

namespace twind {

Context start_of(const std::shared_ptr<const CompiledModel>& compiled,
                 const std::map<std::size_t, double>& given, Time time) {
  Context context{.start = time, .time = time, .values = compiled->model().default_values()};
  for (const auto& [variable, value] : given) context.values[variable] = value;
  Evaluator(compiled).start_states(context.values);
  for (const auto& [variable, value] : given) context.values[variable] = value;
  return context;
}

}  // namespace twind
