#include "estimation/adaptation/noise_learner.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "estimation/filter/running_mean.hpp"
#include "sim_core/base/archive.hpp"

namespace twind::estimation {
namespace {

// At first, white noise shows as the sensor's noise within this many readings, and a disturbance as
// half of that. A jump of the disturbance is taken to have shown within fewer.
constexpr double kHumbleReadings = 10;
constexpr double kHumbleDisturbance = 0.5;
constexpr double kReadingsOfAJump = 4;

// How long a disturbance lasts, in readings.
constexpr double kFirstLasting = 100;
constexpr double kShortestLasting = 5;
constexpr double kLongestLasting = 1e5;

// Its variance in the long run is at most this many times its mean square of late.
constexpr double kLongRunSquares = 2;

// Ripple can be told from the asset only if it is far quicker. It lasts for this share of the
// asset's settling time, and for these many readings.
constexpr double kRippleShareOfSettling = 0.05;
constexpr double kShortestRipple = 3;
constexpr double kLongestRipple = 50;

// A stated noise is the scatter of a few readings, and includes the ripple: at first this share of
// its variance. Beside a noise that is left out, ripple is at first the likelier cause of a step.
constexpr double kLongestStatedRipple = 10;
constexpr double kFirstRippleShare = 0.5;
constexpr double kFirstRipplePerNoise = 2;

// Once the twin is proved wrong, a stated noise may be too, at first by this share of its variance.
constexpr double kFirstExcess = 0.25;

// The median step of white noise is 0.95 sd, and a guess from so few must err high.
constexpr double kNoisePerMedianStep = 2;

// Of a sensor whose steps are all exactly as predicted, the guess falls by this factor with each.
constexpr double kFallOfAGuess = 0.25;

// The usual gap is a mean of this many, of which none counts for more than this many times it.
constexpr int kGapsAveraged = 16;
constexpr double kLongestUsualGap = 10;

// Ages, in readings: of an error that has been raised, and of all when innovations are off scale.
constexpr double kAgeWhenRaised = 30;
constexpr double kAgeWhenOffScale = 300;

constexpr int kMostCountedReadings = 5000;

void make_room(const ErrorSources& sources, Belief& belief) {
  if (!belief.sizes.empty()) return;
  belief.sizes.resize(sources.all.size());
  belief.guess_slopes.resize(sources.slots * belief.size());
  belief.covariance_slopes.resize(belief.guess_slopes.size() * belief.size());
}

/// Gives an error at least this sd, and a column if it has none.
std::size_t stir_up(Belief& belief, SlowError::Of of, std::size_t subject, double sd) {
  const auto known = belief.column_of(of, subject);
  const std::size_t column = known ? *known : belief.add_error(of, subject);
  belief.covariance.inflate(column, std::max(sd * sd - belief.covariance(column, column), 0.0));
  return column;
}

}  // namespace

NoiseLearner::NoiseLearner(const FilterDesign& design)
    : paces_(design.sources.sites.size()),
      sensors_(design.fused.size()),
      groups_(design.sources.groups, Scoring(design.sources.slots)) {}

void NoiseLearner::hear(const FilterDesign& design, std::size_t signal, Time time) {
  Pace& pace = paces_[design.sources.sensors[signal].site];
  const Time last = std::exchange(pace.last, time);
  if (last == kDawn || time <= last) return;
  double gap = to_seconds(time - last);
  if (pace.gaps == kGapsAveraged) gap = std::min(gap, kLongestUsualGap * pace.gap);
  pace.gap += (gap - pace.gap) * next_weight<kGapsAveraged>(pace.gaps);
}

double NoiseLearner::gap(const FilterDesign& design, std::size_t signal) const {
  return paces_[design.sources.sensors[signal].site].gap;
}

int NoiseLearner::readings(const FilterDesign& design, std::size_t signal) const {
  return sensors_[design.place_of(signal)].readings;
}

void NoiseLearner::count(const FilterDesign& design, std::size_t signal) {
  int& readings = sensors_[design.place_of(signal)].readings;
  readings = std::min(readings + 1, kMostCountedReadings);
}

bool NoiseLearner::is_guessing(const FilterDesign& design, std::size_t signal) const {
  return design.settings.signals[signal].noise == 0 && readings(design, signal) <= kGuesses;
}

void NoiseLearner::guess_noise(const FilterDesign& design, Belief& belief,
                               const Innovation& innovation, double innovation_step,
                               double least_noise) {
  const std::optional<std::size_t>& source = design.sources.sensors[innovation.signal].noise;
  if (!source) return;
  make_room(design.sources, belief);
  Sensor& sensor = sensors_[design.place_of(innovation.signal)];
  double noise = std::abs(innovation.value);
  if (sensor.readings > 0) {
    sensor.innovation_steps[static_cast<std::size_t>(sensor.readings - 1)] =
        std::abs(innovation_step);
    std::vector<double> ranked(sensor.innovation_steps.begin(),
                               sensor.innovation_steps.begin() + sensor.readings);
    std::ranges::sort(ranked);
    const double median = ranked[ranked.size() / 2];
    noise = median > 0 ? kNoisePerMedianStep * median
                       : kFallOfAGuess * std::sqrt(belief.sizes[*source]);
  }
  noise = std::clamp(std::max(noise, least_noise), kSmallestSize, kLargestSize);
  belief.sizes[*source] = noise * noise;
}

void NoiseLearner::doubt_noise(const FilterDesign& design, std::size_t signal) {
  if (design.settings.signals[signal].noise > 0) return;
  Sensor& sensor = sensors_[design.place_of(signal)];
  sensor.readings = std::min(sensor.readings, 1);
  groups_[design.sources.group_of(signal)].rejuvenate(0);
}

// The first gaps may be untypical, so the sizing is repeated. A part that did not show then is
// looked for again at longer and longer intervals.
bool NoiseLearner::size_errors(Kalman& kalman, Belief& belief, const Innovation& innovation) {
  const FilterDesign& design = kalman.design();
  const std::size_t signal = innovation.signal;
  const ErrorSources::Sensor& sensor = design.sources.sensors[signal];
  const Site& site = design.sources.sites[sensor.site];
  const int read = readings(design, signal);
  if (read > kGuesses && !std::has_single_bit(unsigned(read))) return false;
  if (paces_[sensor.site].gap == 0 ||
      (design.settings.signals[signal].noise == 0 && read < kGuesses))
    return false;
  make_room(design.sources, belief);
  const int gaps = paces_[sensor.site].gaps;
  const bool is_first_guess = gaps < kGapsAveraged && design.settings.signals[signal].noise == 0;
  const auto is_unsized = [&](std::size_t part) {
    const Part& own = design.sources.parts[part];
    return !own.stated && own.white && belief.sizes[*own.white] == 0 &&
           (!own.slow || belief.sizes[*own.slow] == 0);
  };
  if (read > kGuesses && std::ranges::none_of(site.parts, is_unsized)) return false;
  const Response response(kalman, belief, innovation, paces_[sensor.site].gap);
  Sizing sizing = read == kGuesses ? Sizing::at_least : Sizing::if_unsized;
  if (gaps <= kGuesses || (read == kGuesses && is_first_guess)) sizing = Sizing::anew;
  size_parts(design, belief, response, signal, design.noise_of(belief, signal), sizing);
  if (read == kGuesses) size_ripple(design, belief, response, signal);
  design.sources.impose(design, belief);
  return true;
}

void NoiseLearner::size_parts(const FilterDesign& design, Belief& belief, const Response& response,
                              std::size_t signal, double scale, Sizing sizing) {
  const ErrorSources& sources = design.sources;
  const Site& site = sources.sites[sources.sensors[signal].site];
  const auto offer = [&](std::size_t source, double size) {
    double& own = belief.sizes[source];
    const bool raises = size > own && (own == 0 || sizing != Sizing::if_unsized);
    if (!std::isnormal(size) || (!raises && sizing != Sizing::anew)) return false;
    own = size;
    groups_[sources.all[source].group].rejuvenate(sources.all[source].slot, kAgeWhenRaised);
    return true;
  };
  const double decay = 1 / (kFirstLasting * gap(design, signal));
  if (site.decay) {
    double& own = belief.sizes[*site.decay];
    if (own == 0 || sizing == Sizing::anew || (sizing != Sizing::if_unsized && own > decay))
      own = decay;
  }
  for (std::size_t place = 0; place < site.parts.size(); ++place) {
    const Part& part = sources.parts[site.parts[place]];
    if (part.stated && sizing != Sizing::proved_wrong) continue;
    if (part.white) offer(*part.white, response.white(place, scale, kHumbleReadings));
    const double sd = response.disturbance(place, kHumbleDisturbance * scale, kHumbleReadings);
    if (!part.slow || !offer(*part.slow, 2 * decay * sd * sd)) continue;
    const std::size_t column = stir_up(belief, SlowError::Of::rate, site.parts[place], sd);
    if (sizing == Sizing::anew && belief.covariance.sd(column) > 2 * sd) {
      belief.restart(column, sd);
      belief.errors[column - belief.first_error()].value = 0;
    }
  }
}

void NoiseLearner::size_ripple(const FilterDesign& design, Belief& belief, const Response& response,
                               std::size_t signal) const {
  const std::optional<std::size_t>& source = design.sources.sensors[signal].ripple;
  const double usual = gap(design, signal);
  const bool stated = design.settings.signals[signal].noise > 0;
  const double lasts = std::min(kRippleShareOfSettling * response.settling(),
                                (stated ? kLongestStatedRipple : kLongestRipple) * usual);
  if (!source || lasts < kShortestRipple * usual) return;
  const double noise = design.sources.white_noise(design, belief, signal);
  belief.sizes[*source] = (stated ? kFirstRippleShare : kFirstRipplePerNoise) * noise;
  const double sd = std::sqrt(belief.sizes[*source]);
  belief.stir(stir_up(belief, SlowError::Of::ripple, signal, sd), 1 / lasts, sd);
}

void NoiseLearner::learn(const FilterDesign& design, Belief& belief, const Lesson& lesson,
                         const InnovationSlopes& slopes) {
  const ErrorSources& sources = design.sources;
  const std::size_t group = sources.group_of(lesson.signal);
  Scoring& scoring = groups_[group];
  scoring.add(lesson.z, lesson.variance, slopes);
  if (lesson.suspected || !scoring.is_due(sources.members[group].size())) return;
  const auto noise = design.settings.signals[lesson.signal].noise == 0
                         ? sources.sensors[lesson.signal].noise
                         : std::nullopt;
  if (lesson.off_scale && noise) scoring.rejuvenate(kAgeWhenOffScale);
  squares_.resize(sources.parts.size());
  for (std::size_t column = belief.first_error(); column < belief.size(); ++column) {
    const auto [of, subject, value] = belief.errors[column - belief.first_error()];
    if (of != SlowError::Of::rate) continue;
    const Source& slow = sources.all[sources.parts[subject].slow.value_or(0)];
    if (slow.group != group) continue;
    squares_[subject] += (value * value + belief.covariance(column, column) - squares_[subject]) *
                         scoring.weight(slow.slot);
  }
  const Scoring::Step step = scoring.step();
  for (const std::size_t source : sources.members[group]) {
    const Source& own = sources.all[source];
    const bool is_guess = own.kind == Source::Kind::noise && is_guessing(design, own.subject);
    if (belief.sizes[source] == 0 || is_guess) continue;
    const double move = step[own.slot];
    belief.sizes[source] *= move > 0 ? 1 + move : 1 / (1 - move);
    keep_in_range(design, belief, source);
  }
  // A twin that follows its readings this closely may be following their noise.
  const auto excess = sources.sensors[lesson.signal].noise;
  if (excess && belief.sizes[*excess] == 0 && readings(design, lesson.signal) > kAgeWhenRaised &&
      lesson.variance > 2 * std::pow(design.noise_of(belief, lesson.signal), 2)) {
    doubt_stated_noise(design, belief, lesson.signal);
  }
  if (noise) belief.sizes[*noise] = std::max(belief.sizes[*noise], std::pow(lesson.least_noise, 2));
  sources.impose(design, belief);
}

void NoiseLearner::keep_in_range(const FilterDesign& design, Belief& belief,
                                 std::size_t source) const {
  const auto [kind, subject, group, slot] = design.sources.all[source];
  double& size = belief.sizes[source];
  size = std::clamp(size, kSmallestSize * kSmallestSize, kLargestSize * kLargestSize);
  if (kind == Source::Kind::ripple && design.settings.signals[subject].noise > 0) {
    size = std::min(
        size, ErrorSources::kMostRippleShare * std::pow(design.settings.signals[subject].noise, 2));
  }
  if (const double usual = kind == Source::Kind::decay ? paces_[subject].gap : 0; usual > 0) {
    size = std::clamp(std::max(size, slowest_decay(design, belief, subject)),
                      1 / (kLongestLasting * usual), 1 / (kShortestLasting * usual));
  }
}

void NoiseLearner::doubt_stated_noise(const FilterDesign& design, Belief& belief,
                                      std::size_t signal) {
  const double stated = design.settings.signals[signal].noise;
  const std::optional<std::size_t>& excess = design.sources.sensors[signal].noise;
  if (!excess || stated == 0 || belief.size_of(*excess) >= kFirstExcess * stated * stated) return;
  make_room(design.sources, belief);
  belief.sizes[*excess] = kFirstExcess * stated * stated;
  groups_[design.sources.group_of(signal)].rejuvenate(design.sources.all[*excess].slot,
                                                      kAgeWhenRaised);
}

void NoiseLearner::drop_lessons(const FilterDesign& design, std::size_t signal) {
  groups_[design.sources.group_of(signal)].drop();
}

void NoiseLearner::admit_error(Kalman& kalman, Belief& belief, const Innovation& innovation,
                               double scale, double jump, bool young) {
  const FilterDesign& design = kalman.design();
  const std::size_t site = design.sources.sensors[innovation.signal].site;
  if (paces_[site].gap == 0) return;
  make_room(design.sources, belief);
  const Response response(kalman, belief, innovation, paces_[site].gap);
  size_parts(design, belief, response, innovation.signal, scale,
             young ? Sizing::at_least : Sizing::proved_wrong);
  doubt_stated_noise(design, belief, innovation.signal);
  const std::vector<std::size_t>& parts = design.sources.sites[site].parts;
  for (std::size_t place = 0; place < parts.size(); ++place) {
    if (!belief.column_of(SlowError::Of::rate, parts[place])) continue;
    stir_up(belief, SlowError::Of::rate, parts[place],
            response.disturbance(place, jump, kReadingsOfAJump));
  }
  design.sources.impose(design, belief);
}

/// At which the disturbances of a site would in the long run be a little larger than of late.
/// The likelihood says little of slower ones, but a forecast would make much of them.
double NoiseLearner::slowest_decay(const FilterDesign& design, const Belief& belief,
                                   std::size_t site) const {
  double slowest = 0;
  for (const std::size_t part : design.sources.sites[site].parts) {
    const std::optional<std::size_t>& slow = design.sources.parts[part].slow;
    const double own = slow && !squares_.empty()
                           ? belief.sizes[*slow] / (2 * kLongRunSquares * squares_[part])
                           : 0;
    if (std::isnormal(own) && (slowest == 0 || own < slowest)) slowest = own;
  }
  return slowest;
}

void NoiseLearner::let_errors_last(const FilterDesign& design, Belief& belief, std::size_t signal) {
  const std::size_t site = design.sources.sensors[signal].site;
  const std::optional<std::size_t>& decay = design.sources.sites[site].decay;
  if (!decay) return;
  squares_.resize(design.sources.parts.size());
  for (const auto [of, subject, value] : belief.errors) {
    if (of != SlowError::Of::rate || design.sources.parts[subject].site != site) continue;
    squares_[subject] = std::max(squares_[subject], value * value);
  }
  if (const double needed = slowest_decay(design, belief, site); needed > 0) {
    belief.sizes[*decay] = std::min(belief.sizes[*decay], needed);
  }
  design.sources.impose(design, belief);
}

double NoiseLearner::standing_error(const Belief& belief, const Innovation& innovation) {
  double largest = 0;
  for (std::size_t column = belief.first_error(); column < belief.size(); ++column) {
    const SlowError& error = belief.errors[column - belief.first_error()];
    if (error.of != SlowError::Of::rate) continue;
    const double effect =
        error.value * innovation.cross[column] / belief.covariance(column, column);
    if (std::abs(effect) > std::abs(largest)) largest = effect;
  }
  return largest;
}

void NoiseLearner::report_drift(const FilterDesign& design, const Belief& belief,
                                std::vector<double>& drift) const {
  const ErrorSources& sources = design.sources;
  drift.assign(design.drift.begin(), design.drift.begin() + std::ssize(sources.adapts));
  for (std::size_t index = 0; index < sources.parts.size(); ++index) {
    const Part& part = sources.parts[index];
    if (part.stated) continue;
    double slow = 0;
    if (const auto column = belief.column_of(SlowError::Of::rate, index)) {
      const double value = belief.errors[*column - belief.first_error()].value;
      slow = (value * value + belief.covariance(*column, *column)) * kHumbleReadings *
             paces_[part.site].gap;
    }
    for (std::size_t s = part.first; s < part.first + part.count; ++s) {
      if (sources.adapts[s]) drift[s] = std::sqrt(belief.drift[s] * belief.drift[s] + slow);
    }
  }
}

void NoiseLearner::serialise(Archive& archive, const FilterDesign& design) {
  const auto each = [&](std::string_view name, auto& items, const auto& serialise_one) {
    archive.group(name, [&](Archive& all) {
      for (std::size_t i = 0; i < items.size(); ++i) {
        all.group(std::to_string(i), [&](Archive& one) { serialise_one(one, items[i]); });
      }
    });
  };
  each("paces", paces_, [](Archive& one, Pace& pace) {
    one.serialise("last", pace.last);
    one.serialise("gap", pace.gap);
    one.serialise("gaps", pace.gaps);
    one.require(
        pace.gaps <= kGapsAveraged && pace.gap >= 0 && pace.gap <= to_seconds(kLongestDuration) * 4,
        "gap");
  });
  each("sensors", sensors_, [](Archive& one, Sensor& sensor) {
    one.serialise("readings", sensor.readings);
    one.require(sensor.readings <= kMostCountedReadings, "readings");
    if (sensor.readings <= kGuesses)
      one.serialise("surprises", std::span<double>(sensor.innovation_steps));
  });
  archive.serialise("squares", squares_);
  archive.require(squares_.empty() || squares_.size() == design.sources.parts.size(), "squares");
  if (!design.sources.all.empty()) {
    each("groups", groups_, [](Archive& one, Scoring& scoring) { scoring.serialise(one); });
  }
}

}  // namespace twind::estimation
