#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "service/offline/pass.hpp"

namespace twind::service {

/// How well each sensor agrees with the twin, over all the twins of a pass. Signals are numbered
/// as the blueprint's channels. A score with nothing to go on is NaN.
class Scores final : public Observer {
 public:
  /// Rows before `from` are left out. The spec must outlive the scores.
  explicit Scores(const TwinSpec& spec, Time from = kDawn);

  void see(const Row& row) override;

  /// Of the readings that were not refused, against the estimate of their row.
  double rmse(std::size_t signal) const;

  /// The same, against what was expected of each reading before it was fused.
  double rmse_predicted(std::size_t signal) const;

  /// The share of the readings that were refused.
  double refused(std::size_t signal) const;

  /// Of a reference: the share of its readings within 2 sd of the estimate. That sd allows for its
  /// own noise, as stated or as the steps of its errors show it.
  double coverage(std::size_t signal) const;

  /// The mean squared innovation over its variance: near 1 if noise and drift are set right.
  double nis(std::size_t signal) const;

 private:
  struct MeanSquare {
    double sum = 0;
    std::int64_t count = 0;

    void add(double value);
    double mean() const;
  };

  struct Sensor {
    MeanSquare errors, residuals, normalised_innovations, refusals;
    MeanSquare steps;  ///< Of a reference's errors.
    MeanSquare covered;
    double last_error = kNoValue, low = HUGE_VAL, high = -HUGE_VAL;
  };

  const Blueprint& blueprint_;
  Time from_;
  std::vector<Sensor> sensors_;
};

}  // namespace twind::service
