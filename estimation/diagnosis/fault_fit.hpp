#pragma once

#include <vector>

#include "estimation/diagnosis/fault_replay.hpp"

namespace twind::estimation {

/// A fault that is as good as its hypothesis gets.
struct FaultFit {
  Fault fault;           ///< Of size 0 if it explains nothing.
  double explained = 0;  ///< Twice the log of its likelihood ratio, less a ramp's price.
  double sd = 0;         ///< Of its size.
};

/// The generalised likelihood ratio: finds the size, onset and ramp at which a hypothesis best fits
/// the readings. Residuals are taken to be in proportion to the size while times are compared, so
/// that each time costs one run.
class FaultFitter {
 public:
  /// Onsets are sought from `earliest` to `latest`.
  FaultFitter(FaultReplay& replay, double earliest, double latest);

  /// Tries steps and ramps over all of that range, and the fault as it is.
  void scan(FaultFit& fit);

  /// By the Gauss-Newton method, with secants.
  void fit_size(FaultFit& fit);

  /// By a pattern search.
  void fit_times(FaultFit& fit);

 private:
  struct Outcome {
    double explained = 0;
    bool is_better = false;
  };

  double first_size(Fault fault);
  double allowed(const Fault& fault, double size) const;
  FaultFit rescaled(Fault fault);
  Outcome improve(FaultFit& best, Fault trial, double onset, double full);

  FaultReplay& replay_;
  double earliest_, latest_;
  double baseline_cost_;
  std::vector<double> residuals_, trial_, slope_;
};

}  // namespace twind::estimation
