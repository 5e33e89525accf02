#include "service/reports/scores.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace twind::service {
namespace {

// No reference is taken to be more exact than this share of its range.
constexpr double kResolution = 1e-3;

}  // namespace

Scores::Scores(const TwinSpec& spec, Time from)
    : blueprint_(*spec.blueprint), from_(from), sensors_(blueprint_.channels.size()) {}

void Scores::see(const Row& row) {
  if (row.time < from_) return;
  for (const Taken& taken : row.samples) {
    if (taken.sample.kind != SampleKind::sensor) continue;
    const Verdict& verdict = taken.verdict;
    Sensor& sensor = sensors_[taken.sample.signal];
    sensor.refusals.add(verdict.refused ? 1 : 0);
    if (verdict.refused) continue;
    const Channel& channel = blueprint_.channels[taken.sample.signal];
    const double error =
        blueprint_.quantities[channel.quantity].difference(taken.sample.value, taken.estimate);
    sensor.errors.add(error);
    sensor.residuals.add(verdict.residual);
    sensor.normalised_innovations.add(verdict.normalised_innovation);
    if (!channel.reference || std::isnan(error + verdict.sd)) continue;
    sensor.steps.add((error - std::exchange(sensor.last_error, error)) / std::numbers::sqrt2);
    const bool stated = !std::isnan(verdict.normalised_innovation);
    sensor.low = std::min(sensor.low, taken.sample.value);
    sensor.high = std::max(sensor.high, taken.sample.value);
    const double noise =
        std::max(std::sqrt(sensor.steps.mean()), kResolution * (sensor.high - sensor.low));
    const double sd = stated ? verdict.sd : std::hypot(row.report.sd[channel.quantity], noise);
    if (!std::isnan(sd)) sensor.covered.add(std::abs(error) <= 2 * sd ? 1 : 0);
  }
}

double Scores::rmse(std::size_t signal) const { return std::sqrt(sensors_[signal].errors.mean()); }

double Scores::rmse_predicted(std::size_t signal) const {
  return std::sqrt(sensors_[signal].residuals.mean());
}

double Scores::refused(std::size_t signal) const { return sensors_[signal].refusals.mean(); }

double Scores::coverage(std::size_t signal) const { return sensors_[signal].covered.mean(); }

double Scores::nis(std::size_t signal) const {
  return sensors_[signal].normalised_innovations.mean();
}

void Scores::MeanSquare::add(double value) {
  if (std::isnan(value)) return;
  sum += value * value;
  ++count;
}

double Scores::MeanSquare::mean() const {
  return count > 0 ? sum / static_cast<double>(count) : kNoValue;
}

}  // namespace twind::service
