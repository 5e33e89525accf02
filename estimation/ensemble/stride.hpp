#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "estimation/filter/filter_design.hpp"
#include "sim_core/dynamics/batch_integrator.hpp"

namespace twind::estimation {

/// How many cells of the noise grid the members cross at once. It grows while none moves much
/// further than they are spread, so that what one member steps over is where another stands.
class Stride {
 public:
  /// For a condition that names these `variables`. Empty if things that it rests on can happen
  /// while the states stand still: by the clock, an event or a delay, or out of sight in an FMU.
  static std::optional<Stride> of(const FilterDesign& filter, const Watch& watch,
                                  std::span<const std::size_t> variables);

  std::size_t cells() const { return cells_; }

  /// Call these round the members' move through `crossed` cells, with no kick in between. False if
  /// that was too many.
  void begin(std::span<const EnsembleMember> members);
  bool end(std::span<const EnsembleMember> members, std::size_t crossed);

  /// Something has changed, so the next is one cell.
  void restart() { cells_ = 1; }

 private:
  struct Followed {
    std::size_t variable = 0;
    std::vector<double> starts{};  ///< Of each member.
  };

  double spread_of(std::span<const double> values);

  std::vector<Followed> followed_;  ///< The states that bear on the condition.
  std::vector<double> gaps_;
  std::size_t cells_ = 1;
};

}  // namespace twind::estimation
