#include "estimation/filter/measurement_update.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace twind::estimation {
namespace {

// A sensor whose noise is learned, and that has been refused this often in a row, may just be
// noisier.
constexpr int kRefusalsOfANoisierSensor = 100;

// A first guess of the noise that leaves so small a nis after so many readings is made again.
constexpr int kReadingsOfAFirstGuess = 12;
constexpr double kNisOfAWrongGuess = 0.02;

// A learned noise is at least this share of the reading: the solver is no more exact.
constexpr double kLeastNoiseShare = 1e-7;

// Innovations are off scale if their mean square is this many times too large or small.
constexpr double kOffScale = 2;

constexpr int kReadingsOfADeadZone = 64;

}  // namespace

FilterState::MeasurementUpdate::MeasurementUpdate(FilterState& state, Kalman& kalman,
                                                  const Sample& sample, Innovation& innovation,
                                                  InnovationSlopes& slopes)
    : state_(state),
      design_(state.design()),
      kalman_(kalman),
      belief_(state.belief_),
      learner_(state.learner_),
      sample_(sample),
      signal_(design_.settings.signals[sample.signal]),
      site_(design_.sources.sites[design_.sources.sensors[sample.signal].site]),
      record_(state.health_[design_.place_of(sample.signal)]),
      repeats_(record_.repeats),
      innovation_(innovation),
      slopes_(slopes),
      saturated_(signal_.saturation(sample.value)) {
  if (signal_.range)
    sample_.value = std::clamp(sample.value, signal_.range->low, signal_.range->high);
}

Verdict FilterState::MeasurementUpdate::run(Notices& notices) {
  learner_.hear(design_, sample_.signal, sample_.time);
  find_innovation();
  const auto column = design_.column_of(signal_.variable);
  const bool starts = column && state_.unread_[*column];
  if (!starts && !std::isfinite(innovation_.value + innovation_.variance())) return fail(notices);
  const double noise = design_.noise_of(belief_, sample_.signal), gate = signal_.gate.value_or(0);
  repeats_.hear({sample_.value, innovation_.value, noise, signal_.noise > 0,
                 innovation_.value * innovation_.value <= gate * gate * innovation_.variance(),
                 signal_.by_exception});
  if (signal_.gate && saturated_ == 0 && !starts && repeats_.is_resent(noise)) {
    return {.refused = record_.gate.refusals() > 0};
  }
  const Gate::Fault fault = record_.gate.fault();
  if (fault == Gate::Fault::none
          ? repeats_.first_moves()
          : fault == Gate::Fault::erratic && record_.gate.refusals() >= kRefusalsOfANoisierSensor) {
    learner_.doubt_noise(design_, sample_.signal);
  }
  if (SensorHealth::is_impossible(design_, sample_, noise)) return judge(true, notices);
  if (prepare(starts)) {
    if (starts) return start_from_reading(*column);
    find_innovation();
    if (learner_.is_guessing(design_, sample_.signal)) return fuse_unjudged(notices);
  }
  return judge(false, notices);
}

double FilterState::MeasurementUpdate::least_noise() const {
  return std::max(repeats_.rounding(), kLeastNoiseShare * std::abs(sample_.value));
}

Verdict FilterState::MeasurementUpdate::fail(Notices& notices) {
  if (const auto failure = kalman_.diagnose(belief_)) state_.fail(*failure, notices);
  return {.refused = true};
}

void FilterState::MeasurementUpdate::refine(bool guessing) {
  const double least = std::max(signal_.gate ? repeats_.rounding() : 0,
                                guessing && readings() > 0
                                    ? std::min(std::abs(repeats_.innovation_step()), kLargestSize)
                                    : 0);
  innovation_.noise_variance = std::max(innovation_.noise_variance, least * least);
  if (saturated_ != 0) {
    censoring_.emplace(innovation_, saturated_);
  } else {
    kalman_.relinearise(belief_, sample_.value, innovation_);
  }
}

Verdict FilterState::MeasurementUpdate::judge(bool impossible, Notices& notices) {
  const double residual = innovation_.value, expected = sample_.value - residual;
  refine(false);
  const double variance = innovation_.variance(), sd = std::sqrt(variance),
               z = innovation_.value / sd;
  const bool young = site_.tunes_itself && readings() < kYouth, lone = readings() == 1;
  const bool blind = state_.inputs_.bear_on(belief_, innovation_.cross);
  if (blind) state_.inputs_.stir_first_gaps(design_, belief_);
  const Circumstances circumstances{
      .expected = expected,
      .sd = sd,
      .noise = std::max(design_.noise_of(belief_, sample_.signal), repeats_.rounding()),
      .standing = NoiseLearner::standing_error(belief_, innovation_),
      .saturated = saturated_,
      .impossible = impossible,
      .excused = young || lone || blind};
  const auto [refused, change] =
      state_.health_.screen(design_, sample_, innovation_, circumstances, notices);
  if (refused) return {true, residual, sd, z};
  const bool changed = change != Episode::Change::none && adapt(change, young || lone, blind);
  if (!fuse()) return fail(notices);
  if (saturated_ != 0) return {};
  if (!changed) learn(z, variance, young);
  state_.track_.renew(kalman_, belief_, gap());
  return {false, residual, sd, z};
}

bool FilterState::MeasurementUpdate::fuse() {
  if (saturated_ == 0) state_.track_.score(design_, belief_, innovation_);
  learner_.count(design_, sample_.signal);
  if (censoring_ && !censoring_->weigh(innovation_)) return true;
  // While a coarse sensor stays on one step, so does its error.
  if (signal_.gate && repeats_.is_coarse() &&
      std::abs(innovation_.value) < repeats_.quantum() / 2) {
    innovation_.noise_variance *= std::pow(repeats_.run() + 1, 2);
  }
  if (!kalman_.update(belief_, innovation_, slopes_)) return false;
  repeats_.believe(innovation_.value * innovation_.noise_variance / innovation_.variance());
  // At doubling intervals, since uncertainty falls fastest at first, and then at even ones.
  int& fused = state_.readings_;
  if (std::has_single_bit(unsigned(++fused))) kalman_.find_dead_zone(belief_);
  if (fused == 2 * kReadingsOfADeadZone) fused = kReadingsOfADeadZone;
  return true;
}

// A sensor that has never moved says nothing of how large errors are.
void FilterState::MeasurementUpdate::learn(double z, double variance, bool young) {
  record_.score(z);
  if (!belief_.sizes.empty() && (repeats_.quantum() > 0 || !signal_.gate)) {
    learner_.learn(design_, belief_,
                   {.signal = sample_.signal,
                    .z = z,
                    .variance = variance,
                    .least_noise = least_noise(),
                    .suspected = !young && record_.episode.suspects(),
                    .off_scale = record_.nis > kOffScale || record_.nis < 1 / kOffScale},
                   slopes_);
  }
  if (signal_.noise > 0) {
    if (record_.is_too_loud() && !record_.episode.suspects()) admit_understatement();
  } else if (readings() == kReadingsOfAFirstGuess && record_.nis < kNisOfAWrongGuess &&
             design_.noise_of(belief_, sample_.signal) * kNisOfAWrongGuess > least_noise()) {
    learner_.doubt_noise(design_, sample_.signal);
    record_.averaged = 0;
  }
}

Verdict FilterState::take_reading(const Sample& sample, Notices& notices) {
  const SignalSettings& signal = design().settings.signals[sample.signal];
  Kalman& filter = *kalman();
  thread_local Innovation innovation;
  thread_local InnovationSlopes slopes;
  if (signal.fuse) return MeasurementUpdate(*this, filter, sample, innovation, slopes).run(notices);
  const auto column = design().column_of(signal.variable);
  if (column && unread_[*column] && design().augmented[*column].starts_from_reading) return {};
  filter.innovation(belief_, sample.signal, sample.value, innovation);
  return {false, innovation.value, innovation.sd(),
          signal.noise > 0 ? innovation.normalised() : kNoValue};
}

}  // namespace twind::estimation
