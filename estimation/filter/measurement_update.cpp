// What a twin does with one reading.

#include <algorithm>
#include <bit>
#include <cmath>

#include "estimation/filter/filter_state.hpp"

namespace twind::estimation {
namespace {

// A start that nobody stated may be off by what would show as this many times the sensor's noise,
// or this many times its first innovation.
constexpr double kNoiseOfAStart = 30;
constexpr double kInnovationsOfAStart = 3;

// In its first readings, a twin that tunes itself is still finding out how good its model is.
constexpr int kYouth = 30;

// After a change, the learned parameters are this many times as uncertain as at the start. They
// get this many tries at explaining it, and then it is the model's error.
constexpr double kInflationAfterAChange = 3;
constexpr int kTriesOfParameters = 2;

// A sensor whose noise is learned, and that has been refused this often in a row, may just be
// noisier.
constexpr int kRefusalsOfANoisierSensor = 100;

// A learned noise is at least this share of the reading: the solver is no more exact.
constexpr double kLeastNoiseShare = 1e-7;

// Innovations are off scale if their mean square is this many times too large or small.
constexpr double kOffScale = 2;

constexpr int kReadingsOfADeadZone = 64;

int saturation(const SignalSettings& signal, double value) {
  if (!signal.range) return 0;
  const double rounding = 1e-9 * (signal.range->high - signal.range->low);
  if (value >= signal.range->high - rounding) return 1;
  return value <= signal.range->low + rounding ? -1 : 0;
}

}  // namespace

class FilterState::MeasurementUpdate {
 public:
  /// Of `innovation`, only the memory is reused.
  MeasurementUpdate(FilterState& state, Kalman& kalman, const Sample& sample,
                    Innovation& innovation)
      : state_(state),
        design_(state.design()),
        kalman_(kalman),
        belief_(state.belief_),
        learner_(state.learner_),
        sample_(sample),
        signal_(design_.settings.signals[sample.signal]),
        record_(state.health_[design_.place_of(sample.signal)]),
        repeats_(record_.repeats),
        innovation_(innovation),
        saturated_(saturation(signal_, sample.value)) {
    if (signal_.range)
      sample_.value = std::clamp(sample.value, signal_.range->low, signal_.range->high);
  }

  Verdict run(Notices& notices) {
    learner_.hear(design_, sample_.signal, sample_.time);
    find_innovation();
    const auto column = design_.column_of(signal_.variable);
    const bool starts = column && state_.unread_[*column];
    if (!starts && !std::isfinite(innovation_.value + innovation_.variance())) return fail(notices);
    const double noise = design_.noise_of(belief_, sample_.signal);
    repeats_.hear({sample_.value, innovation_.value, noise, signal_.noise > 0,
                   std::abs(innovation_.value) <= signal_.gate.value_or(0) * innovation_.sd()});
    if (signal_.gate && saturated_ == 0 && !starts && repeats_.is_resent(noise)) {
      return {.refused = record_.gate.refusals() > 0};
    }
    if (repeats_.first_moves() || record_.gate.refusals() >= kRefusalsOfANoisierSensor)
      doubt_noise();
    const bool impossible = SensorHealth::is_impossible(design_, sample_, noise);
    const bool guessing = learner_.is_guessing(design_, sample_.signal);
    if (!impossible && prepare(guessing, starts)) {
      if (starts) return start_from_reading(*column);
      find_innovation();
    }
    return judge(guessing && !impossible, notices);
  }

 private:
  void find_innovation() {
    kalman_.innovation(belief_, sample_.signal, sample_.value, innovation_);
  }

  double least_noise() const {
    return std::max(repeats_.rounding(), kLeastNoiseShare * std::abs(sample_.value));
  }

  void doubt_noise() {
    if (record_.gate.fault() == Gate::Fault::none || record_.gate.fault() == Gate::Fault::erratic) {
      learner_.doubt_noise(design_, sample_.signal);
    }
  }

  Verdict fail(Notices& notices) {
    if (const auto failure = kalman_.diagnose(belief_)) state_.fail(*failure, notices);
    return {.refused = true};
  }

  /// Sizes what the file leaves out, in the first readings. False if there was nothing to do.
  bool prepare(bool guessing, bool starts) {
    if (guessing)
      learner_.guess_noise(design_, belief_, innovation_, repeats_.surprise(), least_noise());
    const bool doubted =
        learner_.readings(design_, sample_.signal) < kYouth && doubt_starts(guessing);
    if (starts) return true;
    return learner_.size_errors(kalman_, belief_, innovation_) || doubted || guessing;
  }

  const Site& site() const {
    return design_.sources.sites[design_.sources.sensors[sample_.signal].site];
  }

  bool awaits_doubt(std::size_t column) const {
    return state_.unread_[column] && !design_.augmented[column].starts_from_reading;
  }

  /// Puts in doubt the starts that nobody stated, of the states that this sensor sees.
  bool doubt_starts(bool guessing) {
    const int read = learner_.readings(design_, sample_.signal);
    const auto awaits = [&](std::size_t index) {
      const Part& part = design_.sources.parts[index];
      for (std::size_t c = part.first; c < part.first + part.count; ++c) {
        if (awaits_doubt(c)) return true;
      }
      return false;
    };
    if ((guessing && read > 0) || std::ranges::none_of(site().parts, awaits)) return false;
    const double first = read == 0 ? kInnovationsOfAStart * std::abs(innovation_.value) : 0;
    const double noise = guessing ? 0 : design_.noise_of(belief_, sample_.signal);
    const Response response(kalman_, belief_, innovation_, learner_.gap(design_, sample_.signal));
    for (std::size_t place = 0; place < site().parts.size(); ++place) {
      const double sd = response.start(place, std::max(kNoiseOfAStart * noise, first),
                                       kInnovationsOfAStart * noise);
      if (sd > 0) doubt_start(design_.sources.parts[site().parts[place]], sd, !guessing);
    }
    return true;
  }

  void doubt_start(const Part& part, double sd, bool for_good) {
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

  Verdict start_from_reading(std::size_t column) {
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

  /// Makes the innovation ready to be judged or fused.
  void refine(bool guessing) {
    const double least = std::max(signal_.gate ? repeats_.rounding() : 0,
                                  guessing && learner_.readings(design_, sample_.signal) > 0
                                      ? std::min(std::abs(repeats_.surprise()), kLargestSize)
                                      : 0);
    innovation_.noise_variance = std::max(innovation_.noise_variance, least * least);
    if (saturated_ != 0) {
      censoring_.emplace(innovation_, saturated_);
    } else {
      kalman_.relinearise(belief_, sample_.value, innovation_);
    }
  }

  Verdict judge(bool guessing, Notices& notices) {
    const double expected = sample_.value - innovation_.value;
    // With no gate yet, it is two readings that agree which show that the start was wrong.
    const double off = std::abs(innovation_.value) - 2 * std::abs(repeats_.surprise());
    if (guessing && off > kInnovationsOfAStart * innovation_.sd()) {
      kalman_.inflate(belief_, innovation_,
                      std::pow(std::min(kInnovationsOfAStart * off, kLargestSize), 2));
    }
    refine(guessing);
    const double z = innovation_.normalised(), variance = innovation_.variance();
    if (!std::isfinite(z) && innovation_.variance() == 0) return {};
    const bool young = site().tunes_itself && learner_.readings(design_, sample_.signal) < kYouth;
    const bool lone = learner_.readings(design_, sample_.signal) == 1;
    const bool blind = SilentInputs::bears_on(belief_, innovation_.cross);
    Screening screening;
    if (!guessing) {
      const Circumstances circumstances{
          .expected = expected,
          .noise = std::max(design_.noise_of(belief_, sample_.signal), repeats_.rounding()),
          .standing = NoiseLearner::standing_error(belief_, innovation_),
          .saturated = saturated_,
          .excused = young || lone || blind};
      screening = state_.health_.screen(design_, sample_, innovation_, circumstances, notices);
    }
    if (screening.refused) return {.refused = true};
    const bool changed = adapt(screening.change, young || lone, blind);
    InnovationSlopes slopes;
    if (!fuse(slopes)) return fail(notices);
    learner_.count(design_, sample_.signal);
    if (guessing) return {.normalised_innovation = z};
    if (saturated_ != 0) return {};
    if (!changed) record_.score(z);
    if (record_.is_too_loud()) learner_.doubt_stated_noise(design_, belief_, sample_.signal);
    if (!belief_.sizes.empty() && !changed && (repeats_.quantum() > 0 || !signal_.gate)) {
      learner_.learn(design_, belief_,
                     {.signal = sample_.signal,
                      .z = z,
                      .variance = variance,
                      .least_noise = least_noise(),
                      .suspected = !young && record_.episode.suspects(),
                      .off_scale = record_.nis > kOffScale || record_.nis < 1 / kOffScale},
                     slopes);
    }
    state_.track_.renew(kalman_, belief_, learner_.gap(design_, sample_.signal));
    return {.normalised_innovation = z};
  }

  /// Makes room in the belief for a change of the asset. False if there is none, or no need.
  bool adapt(Episode::Change change, bool young, bool blind) {
    using enum Episode::Change;
    if (change == none || (!signal_.gate && !site().tunes_itself)) return false;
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
      admit_wrong_start(size);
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

  /// A `bias` that changes, on the sensor of an output, says that the output's equation is the weak
  /// one. So it is the first to be blamed.
  std::optional<std::size_t> wandering_bias() const {
    const bool wanders =
        signal_.bias && signal_.bias->over && signal_.variable >= design_.model().first_output();
    if (!wanders || record_.episode.relapses() > kTriesOfParameters) return std::nullopt;
    return belief_.column_of(SlowError::Of::bias, sample_.signal);
  }

  /// The learned parameters get the first tries at explaining a change. If they fail they go back
  /// to their values, and it is the model's error. False if the learner alone is to deal with it.
  bool blame(Episode::Change change, double size) {
    const int relapses = record_.episode.relapses();
    const bool recurs = record_.episode.recurs();
    if (recurs && site().tunes_itself && !record_.episode.jumped()) return false;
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

  /// The start, or the one reading that it rests on, was further off than it was taken to be.
  void admit_wrong_start(double size) {
    const Response response(kalman_, belief_, innovation_, learner_.gap(design_, sample_.signal));
    for (std::size_t place = 0; place < site().parts.size(); ++place) {
      const Part& part = design_.sources.parts[site().parts[place]];
      if (part.count > 1 || design_.augmented[part.first].sd_is_stated) continue;
      belief_.covariance.inflate(part.first, std::pow(response.start(place, size, 0), 2));
    }
    if (site().tunes_itself && learner_.readings(design_, sample_.signal) > 1) {
      learner_.admit_error(kalman_, belief_, innovation_, size, size, true);
    }
  }

  bool fuse(InnovationSlopes& slopes) {
    if (saturated_ == 0) state_.track_.score(design_, belief_, innovation_);
    if (censoring_ && !censoring_->weigh(innovation_)) return true;
    // While a coarse sensor stays on one step, so does its error.
    if (signal_.gate && repeats_.is_coarse() &&
        std::abs(innovation_.value) < repeats_.quantum() / 2) {
      innovation_.noise_variance *= std::pow(repeats_.run() + 1, 2);
    }
    if (!kalman_.update(belief_, innovation_, slopes)) return false;
    repeats_.believe(innovation_.value * innovation_.noise_variance / innovation_.variance());
    // At doubling intervals, since uncertainty falls fastest at first, and then at even ones.
    int& fused = state_.readings_;
    if (std::has_single_bit(unsigned(++fused))) kalman_.find_dead_zone(belief_);
    if (fused == 2 * kReadingsOfADeadZone) fused = kReadingsOfADeadZone;
    return true;
  }

  FilterState& state_;
  const FilterDesign& design_;
  Kalman& kalman_;
  Belief& belief_;
  NoiseLearner& learner_;
  Sample sample_;
  const SignalSettings& signal_;
  SensorHealth::Record& record_;
  Repeats& repeats_;
  Innovation& innovation_;
  int saturated_;
  std::optional<Censoring> censoring_;
};

Verdict FilterState::take_reading(const Sample& sample, Notices& notices) {
  const SignalSettings& signal = design().settings.signals[sample.signal];
  Kalman& filter = *kalman();
  thread_local Innovation innovation;
  if (signal.fuse) return MeasurementUpdate(*this, filter, sample, innovation).run(notices);
  if (signal.noise == 0) return {};
  filter.innovation(belief_, sample.signal, sample.value, innovation);
  return {.normalised_innovation = innovation.normalised()};
}

}  // namespace twind::estimation
