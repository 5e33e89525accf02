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

/// Runs a program on one set of values. It needs `past` if it recalls anything.
void run(const Program& program, double* registers, const Past* past = nullptr);

/// As run() in each lane, by way of a local result: the compiler then needs no proof that registers
/// differ.
template <std::size_t Lanes>
void run_lanes(const Program& program, double* registers,
               const std::array<const Past*, Lanes>& pasts) {
  for (const Instruction& instruction : program) {
    const double* a = registers + instruction.a * Lanes;
    const double* b = registers + instruction.b * Lanes;
    const double* c = registers + instruction.c * Lanes;
    const auto compute = [&](const auto& in_lane) {
      std::array<double, Lanes> result;
      for (std::size_t i = 0; i < Lanes; ++i) result[i] = in_lane(i);
      double* target = registers + instruction.result * Lanes;
      for (std::size_t i = 0; i < Lanes; ++i) target[i] = result[i];
    };
    if (instruction.operation == Operation::solve) {
      compute([&](std::size_t i) {
        return solve_in(program.solvings[instruction.c], registers + i, Lanes);
      });
    } else if (is_lookup(instruction.operation)) {
      compute([&](std::size_t i) {
        return look_up(instruction.operation, a[i], b[i], c[i], program.tables, pasts[i]);
      });
    }
    with_arithmetic(instruction.operation, [&](auto arithmetic) {
      compute([&](std::size_t i) { return arithmetic(a[i], b[i], c[i]); });
    });
  }
}

}  // namespace twind
