#include "sim_core/equations/graph/program.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include <absl/container/inlined_vector.h>

#include "sim_core/dynamics/delay_buffer.hpp"
#include "sim_core/equations/graph/implicit_system.hpp"

namespace twind {
namespace {

[[gnu::noinline]] double result_of(const Instruction& instruction, const Program& program,
                                   double* registers, const Past* past) {
  const Operation operation = instruction.operation;
  if (operation == Operation::solve) return solve_in(program.solvings[instruction.c], registers, 1);
  const double a = registers[instruction.a], b = registers[instruction.b];
  const double c = registers[instruction.c];
  if (is_lookup(operation)) return look_up(operation, a, b, c, program.tables, past);
  double result = 0;
  with_arithmetic(operation, [&](auto arithmetic) { result = arithmetic(a, b, c); });
  return result;
}

/// The `Common` operations come in runs, in the order that compile() sorts them. A loop for each is
/// quicker than a jump through a table.
template <Operation... Common>
void run_in_runs(const Program& program, double* registers, const Past* past) {
  const Instruction* next = program.instructions.data();
  const Instruction* const end = next + program.size();
  const auto run_all = [&]<Operation Kind>() {
    while (next->operation == Kind) {
      with_arithmetic(Kind, [&](auto arithmetic) {
        registers[next->result] =
            arithmetic(registers[next->a], registers[next->b], registers[next->c]);
      });
      if (++next == end) return false;
    }
    return true;
  };
  while (next != end && (run_all.template operator()<Common>() && ...)) {
    if (((next->operation == Common) || ...)) continue;
    registers[next->result] = result_of(*next, program, registers, past);
    ++next;
  }
}

}  // namespace

Program compile(const Graph& graph, std::span<const NodeId> roots, const std::vector<bool>& known,
                const std::vector<bool>& unset) {
  Program program{.instructions = {}, .tables = graph.tables()};
  std::unordered_map<NodeId, int> depths;
  for (const NodeId id : graph.needed_for(roots, unset)) {
    const Node& node = graph[id];
    if (node.used_operands().empty() || (id < known.size() && known[id])) continue;
    int depth = 0;
    for (const NodeId operand : node.used_operands()) depth = std::max(depth, depths[operand] + 1);
    depths[id] = depth;
    if (node.operation == Operation::part) continue;
    program.instructions.push_back(
        {node.operation, id, node.operands[0], node.operands[1], node.operands[2]});
    if (node.operation != Operation::solve) continue;
    program.instructions.back().c = static_cast<NodeId>(program.solvings.size());
    program.solvings.push_back({graph.system_of(id), graph.arguments_of(id), graph.parts_of(id)});
  }
  // Neighbours that do not wait for each other overlap in the processor, and like ones are
  // easy to predict.
  std::ranges::stable_sort(program.instructions, {}, [&](const Instruction& instruction) {
    return std::pair(depths[instruction.result], instruction.operation);
  });
  return program;
}

double solve_in(const Program::Solving& solving, double* registers, std::size_t stride) {
  absl::InlinedVector<double, 32> arguments, results(solving.system->result_count());
  for (const NodeId id : solving.arguments) arguments.push_back(registers[id * stride]);
  const bool is_solved = solving.system->solve(arguments, results);
  for (const auto& [place, id] : solving.parts) registers[id * stride] = results[place];
  return is_solved ? 0 : std::nan("");
}

double look_up(Operation operation, double a, double b, double c, const LookupTables& tables,
               const Past* past) {
  if (operation == Operation::pack) return a * 0 + b;  // It passes a fault on.
  const auto index = static_cast<std::size_t>(b);
  if (operation >= Operation::recall) {
    if (past == nullptr) return std::numeric_limits<double>::quiet_NaN();
    return operation == Operation::recall ? past->value(index, a, c) : past->slope(index, a, c);
  }
  const LookupTable& table = *tables[index];
  if (operation == Operation::table_row) return static_cast<double>(table.segment(a));
  return (operation == Operation::table_x ? table.x : table.y)[static_cast<std::size_t>(a + c)];
}

std::vector<double> make_registers(const Graph& graph, std::size_t lanes) {
  std::vector<double> registers(graph.size() * lanes);
  for (NodeId id = 0; id < graph.size(); ++id) {
    std::fill_n(registers.data() + id * lanes, lanes, graph[id].value);
  }
  return registers;
}

[[gnu::flatten]] void run(const Program& program, double* registers, const Past* past) {
  using enum Operation;
  run_in_runs<negate, finite_or_zero, add, subtract, multiply, divide, select>(program, registers,
                                                                               past);
}

}  // namespace twind
