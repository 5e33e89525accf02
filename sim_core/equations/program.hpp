#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sim_core/equations/graph.hpp"

namespace twind {

struct Instruction {
  Operation operation;
  NodeId result, a, b, c;
};

/// Straight-line code for part of a Graph. All programs of one graph share one register file, with
/// a register for each node, so a program can build on what another has left there.
using Program = std::vector<Instruction>;

/// The instructions that compute `roots`, less those of the nodes marked in `known`.
Program compile(const Graph& graph, std::span<const NodeId> roots,
                const std::vector<bool>& known = {});

/// A register file laid out [register][lane], with the graph's constants in place.
std::vector<double> make_registers(const Graph& graph, std::size_t lanes = 1);

/// Runs a program on `Lanes` independent sets of values. A lane's result does not depend on the
/// lane count.
template <std::size_t Lanes = 1>
void run(const Program& program, double* registers) {
  for (const Instruction& instruction : program) {
    with_arithmetic(instruction.operation, [&](auto arithmetic) {
      double* __restrict result = registers + instruction.result * Lanes;
      const double* a = registers + instruction.a * Lanes;
      const double* b = registers + instruction.b * Lanes;
      const double* c = registers + instruction.c * Lanes;
      for (std::size_t lane = 0; lane < Lanes; ++lane) {
        result[lane] = arithmetic(a[lane], b[lane], c[lane]);
      }
    });
  }
}

}  // namespace twind
