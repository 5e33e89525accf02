#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "estimation/filter/filter_design.hpp"
#include "sim_core/dynamics/dynamics.hpp"

namespace twind::estimation {

/// How uncertainty passes through the events of one instant. A workspace.
///
/// An asset a little off the best guess gets other values from the assignments. If a state's
/// crossing set them off, it also gets there a little sooner or later, and spends the difference
/// under the other side's rates: together, the saltation matrix.
class Saltation {
 public:
  /// Both must outlive this.
  Saltation(const FilterDesign& design, Evaluator& evaluator);

  /// Call before the first event, with the comparison whose crossing was located, if any.
  void begin(const Belief& belief, std::optional<std::size_t> crossing);

  /// Call before each event's assignments are made.
  void pass(const Context& context, std::size_t event);

  /// Call after the last. Leaves the covariance alone if the result would not be finite.
  void end(Belief& belief);

 private:
  void find_timing(const Belief& belief, std::size_t crossing);
  std::span<double> row(std::size_t column) {
    return std::span(matrix_).subspan(column * size_, size_);
  }

  const FilterDesign& design_;
  Evaluator& evaluator_;
  std::size_t size_;
  std::vector<double> matrix_;  ///< The columns now, in terms of those before: row by row.
  std::vector<double> timing_;  ///< The same of the instant itself, in seconds.
  std::vector<double> rates_, gradients_, scratch_;
};

}  // namespace twind::estimation
