// A libFuzzer target: any text is either refused with an InputError, or lowered, differentiated and
// run without a fault. run.sh builds and starts it.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sim_core/equations/graph/derivatives.hpp"
#include "sim_core/equations/graph/program.hpp"
#include "sim_core/equations/model/equation_model.hpp"

namespace twind {
namespace {

Declaration declare(Role role, std::string name, std::string unit) {
  Declaration declaration;
  declaration.variable.name = std::move(name);
  declaration.variable.role = role;
  declaration.variable.unit = std::move(unit);
  declaration.variable.value = 1;
  return declaration;
}

/// A model with one of everything. `slot` chooses where the expression goes.
ModelSource source_with(const Expression& expression, std::size_t slot) {
  const auto pick = [&](std::size_t here, const char* usual) {
    return here == slot % 7 ? expression : Expression{usual, {}};
  };
  ModelSource source{
      .declarations = {declare(Role::parameter, "k", "min"), declare(Role::input, "u", "degC"),
                       declare(Role::state, "s", ""), declare(Role::output, "y", "")}};
  source.declarations[2].start = pick(0, "1");
  source.declarations[2].equation = pick(1, "-s");
  source.declarations[3].equation = pick(2, "C[1]");
  source.fields.push_back({.state = declare(Role::state, "C", ""),
                           .from = {"0", {}},
                           .to = {"1", {}},
                           .points = 5,
                           .left = {FieldEnd::Kind::value, pick(3, "y")},
                           .right = {FieldEnd::Kind::slope, pick(4, "0")}});
  source.fields[0].state.equation = pick(5, "C_xx");
  source.events.push_back({.name = "e", .when = pick(6, "s < 0")});
  source.tables.push_back(std::make_shared<const LookupTable>(
      LookupTable{.name = "R", .x = {0, 1, 3}, .y = {1, 2, 0}}));
  return source;
}

void exercise(const EquationModel& model) {
  Graph graph = model.graph();
  std::vector<NodeId> roots(model.rates().begin(), model.rates().end());
  roots.insert(roots.end(), model.outputs().begin(), model.outputs().end());
  roots.push_back(model.equation_events().front().condition);
  const std::vector<Seed> seeds{{static_cast<NodeId>(model.first_state()), 0},
                                {model.time_node(), 1}};
  for (const Partial& partial : differentiate(graph, roots, seeds)) roots.push_back(partial.node);
  std::vector<double> registers = make_registers(graph);
  run(compile(graph, roots), registers.data());
}

}  // namespace
}  // namespace twind

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  try {
    const twind::Expression expression{std::string(data + 1, data + size), {"fuzz", 1}};
    twind::exercise(twind::EquationModel(twind::source_with(expression, data[0])));
  } catch (const twind::InputError&) {
    return 0;
  }
  return 0;
}
