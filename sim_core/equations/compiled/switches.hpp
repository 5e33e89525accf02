#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sim_core/equations/graph/derivatives.hpp"
#include "sim_core/equations/graph/program.hpp"
#include "sim_core/equations/model/equation_model.hpp"

namespace twind {

/// The jumps in a model's rates that its states set off, as by `if(T < 60, ...)` or `sign(speed)`.
///
/// Each has a switching surface. A step keeps to the side that it starts on, so its rates are
/// smooth. Where both sides push towards the surface, the model slides along it, with the blend of
/// the two that stays on it (Filippov's convention, or Utkin's equivalent control).
struct Switches {
  struct Surface {
    NodeId gap;      ///< Zero on it. Reads no mode.
    NodeId side;     ///< A leaf: the sign of the gap, or 1 while sliding.
    NodeId sliding;  ///< A leaf: 1 or 0.
    NodeId near;     ///< Whether the states are on it, and its two sides oppose each other.
    NodeId margin;   ///< Changes sign where the mode ends. Positive while sliding.

    /// Whether the switch moves the gap's slope. If it moves only its acceleration, the model
    /// swings about the surface ever faster.
    bool is_direct = false;

    /// Changes of the states (a `row` each) that close the gap, or bring such a swing to rest.
    std::vector<Partial> calming{};
  };

  /// A state that sliding moves.
  struct Landing {
    std::size_t state;
    NodeId value;    ///< On the surfaces that are slid along.
    NodeId pull;     ///< About how fast their weaker side would bring it back.
    bool is_in_gap;  ///< As against one that only counts the cost, such as the energy used.
  };

  Switches() = default;

  /// Extends `graph`, a copy of the model's. `time_seeds` are in the column after the states.
  Switches(const EquationModel& model, Graph& graph, std::span<const Seed> time_seeds);

  /// A node of the model as it is computed during a step.
  NodeId held(NodeId node) const { return node < held_nodes.size() ? held_nodes[node] : node; }

  std::vector<Surface> surfaces;
  std::vector<NodeId> rates, outputs;  ///< The model's, given the modes.
  std::vector<NodeId> held_nodes;
  std::vector<Landing> landings;

  /// Each needs only the leaves.
  Program gaps, nearness, margins, landing, calming;
};

/// Sets each surface's side in one lane to where the states in the registers are. Needs `gaps`.
template <std::size_t Lanes>
void take_sides(const Switches& switches, double* registers, std::size_t lane) {
  for (const Switches::Surface& surface : switches.surfaces) {
    if (registers[surface.sliding * Lanes + lane] == 1) continue;
    const double gap = registers[surface.gap * Lanes + lane];
    registers[surface.side * Lanes + lane] = gap > 0 ? 1 : (gap < 0 ? -1 : gap);
  }
}

/// Sets the modes from the other leaves alone, by an active set method: all surfaces that the
/// states are on begin as sliding, and those that cannot hold are let go one at a time. Tells
/// whether any lane slides.
template <std::size_t Lanes, class Run>
bool choose_modes(const Switches& switches, double* registers, const Run& run) {
  const auto at = [&](NodeId node, std::size_t lane) -> double& {
    return registers[node * Lanes + lane];
  };
  run(switches.gaps);
  for (std::size_t lane = 0; lane < Lanes; ++lane) {
    for (const auto& surface : switches.surfaces) at(surface.sliding, lane) = 0;
    take_sides<Lanes>(switches, registers, lane);
  }
  run(switches.nearness);
  std::size_t sliding = 0;
  for (const auto& surface : switches.surfaces) {
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
      if (at(surface.near, lane) != 1) continue;
      at(surface.sliding, lane) = at(surface.side, lane) = 1;
      ++sliding;
    }
  }
  for (std::size_t before = 0; sliding > 0 && sliding != before;) {
    before = sliding;
    run(switches.margins);
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
      const Switches::Surface* worst = nullptr;
      for (const auto& surface : switches.surfaces) {
        if (at(surface.sliding, lane) != 1 || at(surface.margin, lane) > 0) continue;
        if (!worst || at(surface.margin, lane) < at(worst->margin, lane)) worst = &surface;
      }
      if (worst == nullptr) continue;
      at(worst->sliding, lane) = 0;
      take_sides<Lanes>(switches, registers, lane);
      --sliding;
    }
  }
  return sliding > 0;
}

}  // namespace twind
