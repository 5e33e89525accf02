#pragma once

#include <algorithm>
#include <string_view>

#include "service/files/models/model_file.hpp"
#include "sim_core/equations/graph/program.hpp"

namespace twind {

/// The value of an output, or the rate of a state, at the defaults of its model.
inline double result_of(const EquationModel& model, std::string_view name) {
  const std::size_t variable = model.find(name).value();
  const NodeId node = variable < model.first_output()
                          ? model.rates()[variable - model.first_state()]
                          : model.outputs()[variable - model.first_output()];
  std::vector<double> registers = make_registers(model.graph());
  std::ranges::copy(model.default_values(), registers.begin());
  run(compile(model.graph(), {&node, 1}), registers.data());
  return registers[node];
}

}  // namespace twind
