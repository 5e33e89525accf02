#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/base/input_error.hpp"
#include "sim_core/equations/graph/program.hpp"

namespace twind {

class EquationModel;

/// One expression over a list of names, outside any model: the condition of an alarm, say. It knows
/// kClockNames only if they are among the names.
class Formula {
 public:
  /// The names that are variables of `model`, if there is one, have their units. Throws InputError
  /// for bad syntax, an unknown name or units that do not fit.
  Formula(std::string_view text, std::span<const std::string> names, const Place& place,
          const EquationModel* model = nullptr);

  /// The margins_of() a condition, in which the first `moving` names are those that move.
  static Formula margins(std::string_view text, std::span<const std::string> names,
                         const Place& place, std::size_t moving);

  /// Of margins(): a number for each part.
  void evaluate_parts(std::span<const double> values, std::vector<double>& parts) const;

  /// `values` has an entry for each name. A condition gives 1 or 0, or NaN if it rests on one.
  double operator()(std::span<const double> values) const;

  /// The same in Kleene's logic, where NaN is "not known": `NaN or 1` is 1, and `NaN and 0` is 0.
  double decide(std::span<const double> values) const;

  /// The positions of the names that it reads.
  std::span<const std::size_t> uses() const { return uses_; }

 private:
  Formula() = default;
  Graph lower_text(std::string_view text, std::span<const std::string> names, const Place& place,
                   const EquationModel* model);

  std::vector<std::size_t> uses_;
  std::vector<double> registers_;
  Program program_;
  NodeId result_ = 0;
  std::vector<NodeId> parts_;
};

}  // namespace twind
