#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "estimation/analysis/driver.hpp"
#include "estimation/filter/filter_design.hpp"
#include "sim_core/equations/graph/program.hpp"

namespace twind::estimation {

/// Branch coverage of a trial run: what in the equations it left untried. A run shows nothing of
/// those parts, so no finding that they could overturn may be stated as a fact.
class Coverage {
 public:
  /// The design must outlive it.
  explicit Coverage(const FilterDesign& design);

  /// Notes the branches in use where the run now is.
  void see(const Driver& driver);

  /// Whether the equations link one of the variables to a fused sensor at all.
  bool reach_a_sensor(std::span<const std::size_t> variables) const;

  /// Whether the variables might show otherwise than they did: through a branch that was not taken
  /// or an event that did not fire, or at another time.
  bool might_differ(std::span<const std::size_t> variables) const;

 private:
  std::vector<NodeId> untried_branches() const;
  bool waits_on_the_clock() const;

  const FilterDesign& design_;
  const Model& model_;
  Influence influence_;
  std::vector<bool> sensed_;  ///< For each node, whether it bears on a fused sensor.
  Program program_;
  std::vector<double> registers_;
  std::vector<std::uint8_t> tried_;  ///< For each node, a bit for each operand or truth.
  std::vector<bool> fired_;          ///< For each event.
};

}  // namespace twind::estimation
