#include "service/reports/scores.hpp"

#include <cmath>

namespace twind::service {

Scores::Scores(const TwinSpec& spec, Time from)
    : blueprint_(*spec.blueprint),
      from_(from),
      errors_(blueprint_.channels.size()),
      normalised_innovations_(blueprint_.channels.size()) {}

void Scores::see(const Row& row) {
  if (row.time < from_) return;
  for (const Taken& taken : row.samples) {
    if (taken.sample.kind != SampleKind::sensor) continue;
    const std::size_t signal = taken.sample.signal;
    normalised_innovations_[signal].add(taken.verdict.normalised_innovation);
    if (taken.verdict.refused) continue;
    const Quantity& quantity = blueprint_.quantities[blueprint_.channels[signal].quantity];
    errors_[signal].add(quantity.difference(taken.sample.value, taken.estimate));
  }
}

double Scores::rmse(std::size_t signal) const { return std::sqrt(errors_[signal].mean()); }

double Scores::nis(std::size_t signal) const { return normalised_innovations_[signal].mean(); }

void Scores::MeanSquare::add(double value) {
  if (std::isnan(value)) return;
  sum += value * value;
  ++count;
}

double Scores::MeanSquare::mean() const {
  return count > 0 ? sum / static_cast<double>(count) : kNoValue;
}

}  // namespace twind::service
