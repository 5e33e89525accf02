#pragma once

#include <span>
#include <vector>

#include "estimation/filter/filter_design.hpp"

namespace twind::estimation {

/// How a belief's slow errors act on the model. A workspace.
///
/// The model is never shown another value of a silent input, which it may compare with a number:
/// the input's error acts through the slope of each rate and output.
class ErrorCoupling {
 public:
  /// Both must outlive this.
  ErrorCoupling(const FilterDesign& design, Evaluator& evaluator)
      : design_(design), evaluator_(evaluator) {}

  /// Sets the context's disturbance to what these errors add to the rates.
  void disturb(Context& context, std::span<const SlowError> errors);

  /// A Jacobian in the model's columns, with one more for each error as disturb() last found it.
  std::span<double> augment(std::span<const double> jacobian);

  /// The derivative of an output in a silent input.
  double slope(const Context& context, std::size_t output, const SlowError& error);

 private:
  void find_rate_slopes(const Context& context, const SlowError& error, std::span<double> slopes);
  double nudge(const Context& context, const SlowError& error, double side);

  const FilterDesign& design_;
  Evaluator& evaluator_;
  std::size_t errors_ = 0;
  std::vector<double> slopes_;  ///< Of the rates, error by error.
  std::vector<double> wide_, rates_;
  Context nudged_;
};

}  // namespace twind::estimation
