#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim_core/equations/graph/derivatives.hpp"
#include "sim_core/equations/graph/program.hpp"

namespace twind {

inline constexpr std::size_t kMostUnknowns = 20;

/// Equations f(x, a) = 0, which an Operation::solve solves for x.
///
/// It always starts from the same guess, so x is a function of the arguments alone. The method is
/// Newton's, damped by Deuflhard's test of natural monotonicity. Where that fails, it starts again
/// nearby, and for one unknown it looks for a change of sign and bisects.
class ImplicitSystem {
 public:
  /// `residuals` and `unknowns`, which are placeholders, are nodes of `graph`. `complaint` is what
  /// to say if there is no solution.
  ImplicitSystem(const Graph& graph, std::span<const NodeId> residuals,
                 std::span<const NodeId> unknowns, std::vector<double> guess,
                 std::string complaint);

  /// The nodes of that graph which it reads, and which rest on no unknown.
  std::span<const NodeId> arguments() const { return arguments_; }
  const std::string& complaint() const { return complaint_; }

  /// x, and then the inverse of the Jacobian in it, row by row.
  std::size_t result_count() const { return guess_.size() * (guess_.size() + 1); }

  /// False, and all NaN, if it finds no solution.
  bool solve(std::span<const double> arguments, std::span<double> results) const;

 private:
  class Search;

  std::vector<double> guess_;
  std::string complaint_;
  std::vector<NodeId> arguments_;
  std::vector<double> registers_;  ///< The leaves are the unknowns, and then the arguments.
  std::vector<NodeId> residuals_;
  std::vector<Partial> jacobian_;
  Program values_, slopes_;
};

}  // namespace twind
