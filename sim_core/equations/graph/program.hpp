#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "sim_core/equations/graph/graph.hpp"

namespace twind {

struct Past;

struct Instruction {
  Operation operation;
  NodeId result, a, b, c;
};

/// Straight-line code for part of a Graph. All programs of one graph share one register file, with
/// a register for each node, so a program can build on what another has left there.
struct Program {
  std::vector<Instruction> instructions;
  LookupTables tables;

  /// What an Operation::solve reads and sets. Its instruction's `c` is its place here.
  struct Solving {
    std::shared_ptr<const ImplicitSystem> system;
    std::vector<NodeId> arguments;
    std::vector<std::pair<std::size_t, NodeId>> parts;
  };
  std::vector<Solving> solvings{};

  auto begin() const { return instructions.begin(); }
  auto end() const { return instructions.end(); }
  std::size_t size() const { return instructions.size(); }
  bool empty() const { return instructions.empty(); }
};

/// The instructions that compute `roots`, less those of the nodes marked in `known`. For `unset`,
/// see Graph::needed_for.
Program compile(const Graph& graph, std::span<const NodeId> roots,
                const std::vector<bool>& known = {}, const std::vector<bool>& unset = {});

/// A register file laid out [register][lane], with the graph's constants in place.
std::vector<double> make_registers(const Graph& graph, std::size_t lanes = 1);

/// The result of an operation that reads a table or the past. With no past, a recall is NaN.
double look_up(Operation operation, double a, double b, double c, const LookupTables& tables,
               const Past* past);

/// The result of an Operation::solve, among registers that are `stride` apart.
double solve_in(const Program::Solving& solving, double* registers, std::size_t stride);

/// Runs a program on `Lanes` independent sets of values. A lane's result does not depend on the
/// lane count. `pasts` has one for each lane, if the program recalls anything.
template <std::size_t Lanes = 1>
void run(const Program& program, double* registers,
         const std::array<const Past*, Lanes>& pasts = {}) {
  for (const Instruction& instruction : program) {
    double* __restrict result = registers + instruction.result * Lanes;
    const double* a = registers + instruction.a * Lanes;
    const double* b = registers + instruction.b * Lanes;
    const double* c = registers + instruction.c * Lanes;
    const auto apply = [&](auto arithmetic) {
      for (std::size_t lane = 0; lane < Lanes; ++lane) {
        result[lane] = arithmetic(a[lane], b[lane], c[lane]);
      }
    };
    const Operation operation = instruction.operation;
    // Asking for the commonest operations one by one is quicker than a jump through a table.
    using enum Operation;
    if (operation == multiply) {
      with_arithmetic(multiply, apply);
    } else if (operation == subtract) {
      with_arithmetic(subtract, apply);
    } else if (operation == add) {
      with_arithmetic(add, apply);
    } else if (operation == divide) {
      with_arithmetic(divide, apply);
    } else if (!is_lookup(operation)) {
      with_arithmetic(operation, apply);
    } else if (operation == solve) {
      for (std::size_t lane = 0; lane < Lanes; ++lane) {
        result[lane] = solve_in(program.solvings[instruction.c], registers + lane, Lanes);
      }
    } else {
      for (std::size_t lane = 0; lane < Lanes; ++lane) {
        result[lane] = look_up(operation, a[lane], b[lane], c[lane], program.tables, pasts[lane]);
      }
    }
  }
}

// Compiled once, so that no caller's unoptimised copy stands in for it.
extern template void run<1>(const Program&, double*, const std::array<const Past*, 1>&);

}  // namespace twind
