// How a twin starts from its first readings, where its file says nothing.

#include <algorithm>
#include <cmath>

#include "estimation/filter/measurement_update.hpp"

namespace twind::estimation {
namespace {

// A start that nobody stated may be off by what would show as this many times the sensor's noise,
// or this many times its first innovation.
constexpr double kNoiseOfAStart = 30;
constexpr double kInnovationsOfAStart = 3;

}  // namespace

bool FilterState::MeasurementUpdate::prepare(bool starts) {
  const bool guessing = learner_.is_guessing(design_, sample_.signal);
  if (guessing)
    learner_.guess_noise(design_, belief_, innovation_, repeats_.innovation_step(), least_noise());
  const bool doubted = readings() < kYouth && doubt_starts(guessing);
  if (starts) return true;
  return (site_.tunes_itself && learner_.size_errors(kalman_, belief_, innovation_)) || doubted ||
         guessing;
}

Verdict FilterState::MeasurementUpdate::start_from_reading(std::size_t column) {
  const Variable& variable = design_.model().variable(signal_.variable);
  double value = sample_.value;
  if (signal_.wrap && (value < variable.min || value > variable.max)) {
    const double bound = value < variable.min ? variable.min : variable.max;
    const double inward = value < variable.min ? 1 : -1;
    const double reach = std::min(*signal_.wrap, variable.max - variable.min) / 2;
    value = Wrap{*signal_.wrap}.nearest(value, bound + inward * reach);
  }
  belief_.context.values[signal_.variable] = std::clamp(value, variable.min, variable.max);
  const double unseen = saturated_ != 0 ? (signal_.range->high - signal_.range->low) / 2 : 0;
  belief_.restart(column, std::max(design_.noise_of(belief_, sample_.signal), unseen));
  // The state is the reading less the sensor's bias.
  if (const auto bias = belief_.column_of(SlowError::Of::bias, sample_.signal)) {
    const double variance = belief_.covariance(*bias, *bias);
    std::vector<double> direction(belief_.size());
    direction[column] = -1;
    direction[*bias] = 1;
    belief_.restart(*bias, 0);
    belief_.errors[*bias - belief_.first_error()].value = 0;
    belief_.covariance.add(direction, variance);
  }
  state_.unread_[column] = false;
  repeats_.believe(0);
  learner_.count(design_, sample_.signal);
  return {};
}

// It is two readings that agree which show that the start was wrong.
Verdict FilterState::MeasurementUpdate::fuse_unjudged(Notices& notices) {
  const double off = std::abs(innovation_.value) - 2 * std::abs(repeats_.innovation_step());
  if (off > kInnovationsOfAStart * innovation_.sd()) {
    since_start([&] {
      kalman_.inflate(belief_, innovation_,
                      std::pow(std::min(kInnovationsOfAStart * off, kLargestSize), 2));
    });
  }
  const double residual = innovation_.value;
  refine(true);
  const Verdict verdict{false, residual, innovation_.sd(), innovation_.normalised()};
  return fuse() ? verdict : fail(notices);
}

bool FilterState::MeasurementUpdate::doubt_starts(bool guessing) {
  const int read = readings();
  const auto awaits = [&](std::size_t index) {
    const Part& part = design_.sources.parts[index];
    for (std::size_t c = part.first; c < part.first + part.count; ++c) {
      if (awaits_doubt(c)) return true;
    }
    return false;
  };
  if ((guessing && read > 0) || std::ranges::none_of(site_.parts, awaits)) return false;
  const double first = read == 0 ? kInnovationsOfAStart * std::abs(innovation_.value) : 0;
  const double noise = guessing ? 0 : design_.noise_of(belief_, sample_.signal);
  const Response response(kalman_, belief_, innovation_, gap());
  for (std::size_t place = 0; place < site_.parts.size(); ++place) {
    const double sd = response.start(place, std::max(kNoiseOfAStart * noise, first),
                                     kInnovationsOfAStart * noise);
    if (sd > 0)
      since_start([&] { doubt_start(design_.sources.parts[site_.parts[place]], sd, !guessing); });
  }
  return true;
}

void FilterState::MeasurementUpdate::doubt_start(const Part& part, double sd, bool for_good) {
  const std::size_t end = part.first + part.count;
  for (std::size_t i = part.first; i < end; ++i) {
    for (std::size_t j = part.first; awaits_doubt(i) && j < end; ++j) {
      if (!awaits_doubt(j)) continue;
      belief_.covariance.entries()[i * belief_.size() + j] +=
          sd * sd * design_.correlation(part.first, std::max(i, j) - std::min(i, j));
    }
  }
  for (std::size_t c = part.first; for_good && c < end; ++c) {
    if (awaits_doubt(c)) state_.unread_[c] = false;
  }
}

}  // namespace twind::estimation
