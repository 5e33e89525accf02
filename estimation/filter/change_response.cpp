// What a twin does once its asset has stopped following the model.

#include <algorithm>
#include <cmath>

#include "estimation/filter/measurement_update.hpp"

namespace twind::estimation {
namespace {

// After a change, the learned parameters are this many times as uncertain as at the start. They
// get this many tries at explaining it, and then it is the model's error.
constexpr double kInflationAfterAChange = 3;
constexpr int kTriesOfParameters = 2;

}  // namespace

bool FilterState::MeasurementUpdate::adapt(Episode::Change change, bool young, bool blind) {
  using enum Episode::Change;
  if (!signal_.gate && !site_.tunes_itself) return false;
  if (change == settled || change == overshot) {
    if (!belief_.sizes.empty()) learner_.let_errors_last(design_, belief_, sample_.signal);
    return false;
  }
  if (change == fresh) state_.trial_.reconsider();
  const double size =
      std::min(std::max(std::abs(innovation_.value), innovation_.sd()), kLargestSize);
  if (blind) {
    learner_.drop_lessons(design_, sample_.signal);
    state_.inputs_.admit_jump(design_, belief_, innovation_.cross);
  } else if (young) {
    since_start([&] { admit_wrong_start(size); });
  } else if (const auto bias = wandering_bias()) {
    learner_.drop_lessons(design_, sample_.signal);
    belief_.covariance.inflate(*bias, size * size);
    find_innovation();
    refine(false);
    return true;
  } else if (!blame(change, size)) {
    return false;
  }
  find_innovation();
  kalman_.inflate(belief_, innovation_, size * size);
  refine(false);
  state_.readings_ = 0;
  return true;
}

void FilterState::MeasurementUpdate::admit_wrong_start(double size) {
  const Response response(kalman_, belief_, innovation_, gap());
  for (std::size_t place = 0; place < site_.parts.size(); ++place) {
    const Part& part = design_.sources.parts[site_.parts[place]];
    if (part.count > 1 || design_.augmented[part.first].sd_is_stated) continue;
    belief_.covariance.inflate(part.first, std::pow(response.start(place, size, 0), 2));
  }
  if (site_.tunes_itself && readings() > 1) {
    learner_.admit_error(kalman_, belief_, innovation_, size, size, true);
  }
}

// All that has been learned so far was taken to be so much surer than it is.
void FilterState::MeasurementUpdate::admit_understatement() {
  const std::optional<std::size_t>& excess = design_.sources.sensors[sample_.signal].noise;
  if (!excess || belief_.size_of(*excess) > 0) return;
  if (wandering_bias() || site_.tunes_itself)
    return learner_.doubt_stated_noise(design_, belief_, sample_.signal);
  for (std::size_t c = 0; c < design_.augmented.size(); ++c) {
    const AugmentedState& column = design_.augmented[c];
    if (!column.learned || innovation_.cross[c] == 0) continue;
    belief_.scale(c, std::clamp(column.sd / belief_.covariance.sd(c), 1.0, std::sqrt(record_.nis)));
  }
  learner_.admit_error(kalman_, belief_, innovation_, signal_.noise * std::sqrt(record_.nis), 0,
                       false);
}

std::optional<std::size_t> FilterState::MeasurementUpdate::wandering_bias() const {
  const bool wanders =
      signal_.bias && signal_.bias->over && signal_.variable >= design_.model().first_output();
  if (!wanders || record_.episode.relapses() > kTriesOfParameters) return std::nullopt;
  return belief_.column_of(SlowError::Of::bias, sample_.signal);
}

bool FilterState::MeasurementUpdate::blame(Episode::Change change, double size) {
  const int relapses = record_.episode.relapses();
  const bool recurs = record_.episode.recurs();
  if (recurs && site_.tunes_itself && !record_.episode.jumped()) return false;
  if (!recurs) learner_.drop_lessons(design_, sample_.signal);
  std::vector<double>& trusted = state_.trusted_;
  if (relapses == 0 || trusted.empty()) trusted = belief_.context.values;
  const bool blames_parameters = signal_.gate && !record_.episode.is_recovery();
  const bool is_a_try = relapses < kTriesOfParameters && !recurs;
  bool tried = false;
  for (std::size_t c = 0; blames_parameters && c < design_.augmented.size(); ++c) {
    const AugmentedState& column = design_.augmented[c];
    if (!column.learned || innovation_.cross[c] == 0) continue;
    tried = true;
    if (is_a_try) {
      belief_.restart(c, std::max(belief_.covariance.sd(c), kInflationAfterAChange * column.sd));
    } else {
      belief_.restart(c, column.sd > 0 ? column.sd : belief_.covariance.sd(c));
      belief_.context.values[column.variable] = trusted[column.variable];
    }
  }
  if (tried && is_a_try) return true;
  const bool persists = change == Episode::Change::relapse;
  learner_.admit_error(kalman_, belief_, innovation_,
                       persists ? size : std::sqrt(innovation_.noise_variance), size, false);
  return true;
}

}  // namespace twind::estimation
