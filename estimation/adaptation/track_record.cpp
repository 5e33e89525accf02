#include "estimation/adaptation/track_record.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim_core/base/archive.hpp"

namespace twind::estimation {
namespace {

constexpr double kShortestHorizon = 16;  // Readings.
constexpr std::size_t kMostHorizons = 8;

// A horizon counts once it has scored this many forecasts, and the next begins at its first.
constexpr int kFewestForecasts = 3;

// The memory, in forecasts: at one horizon, and of the coverage.
constexpr int kForecastsAveraged = 100;
constexpr std::int64_t kForecastsCovered = 400;

// Once it has that many, the shortest horizon rests for this many times its length after each.
constexpr double kRest = 7;

// A forecast whose reading is this share of its horizon late is not scored.
constexpr double kLatest = 0.5;

// A 5 to 95% band, and its half in sd.
constexpr double kCoverage = 0.9;
constexpr double kHalfBand = 1.6449;

// The steps of a widening's logarithm fall as the root of their number, as Robbins and Monro's do.
constexpr double kFirstStep = 1.2;
constexpr double kMostWidening = 100;
constexpr double kMostNarrowing = 4;

}  // namespace

void TrackRecord::score(const FilterDesign& design, const Belief& belief,
                        const Innovation& innovation) {
  const Time now = belief.context.time;
  if (now < next_due_) return;
  for (std::size_t level = 0; level < horizons_.size(); ++level) {
    Horizon& one = horizons_[level];
    if (now < one.due || !one.is_running) continue;
    const bool late = to_seconds(now - one.due) > kLatest * one.seconds;
    if (!late && design.place_of(innovation.signal) != static_cast<std::size_t>(one.sensor))
      continue;
    const auto moved = std::span(belief.corrections).subspan(level * belief.size(), belief.size());
    const double error = std::abs(innovation.value + dot(moved, innovation.gradient));
    one.is_running = false;
    if (late || !std::isfinite(error)) continue;
    one.error = error;
    const double noise = std::pow(design.noise_of(belief, innovation.signal), 2);
    const double held = one.holds(noise, one.variance) ? 1 : 0;
    coverage_ +=
        (held - coverage_) / static_cast<double>(std::min(++forecasts_, kForecastsCovered));
    one.count = std::min(one.count + 1, kForecastsAveraged);
    if (one.count == kForecastsAveraged && level == 0)
      one.due = std::min(now + from_seconds(kRest * one.seconds), kLatestTime);
  }
}

bool TrackRecord::Horizon::holds(double noise, double claimed) const {
  return error <=
         kHalfBand * std::sqrt(noise + std::max(claimed - noise, 0.0) * widening * widening);
}

// A miss that the filter has since made up for by itself is no reason to widen, and a band that is
// mostly the sensor's noise says little of the forecast's own spread.
void TrackRecord::Horizon::calibrate(double noise, double claimed_now) {
  const double claimed = std::max(variance, claimed_now);
  const double spread = std::max(claimed - noise, 0.0) * widening * widening;
  const double step = spread / (noise + spread) * kFirstStep / std::sqrt(count + 2);
  const double factor = std::exp(step * (kCoverage - (holds(noise, claimed) ? 1 : 0)));
  if (std::isfinite(factor))
    widening = std::clamp(widening * factor, 1 / kMostNarrowing, kMostWidening);
}

void TrackRecord::renew(Kalman& kalman, Belief& belief, double gap) {
  if (belief.context.time < next_due_ || gap == 0) return;
  if (kalman.design().model().state_count() > ErrorSources::kMostStatesInFull) return;
  if (horizons_.size() < kMostHorizons && (horizons_.empty() || horizons_.back().count > 0)) {
    horizons_.emplace_back();
    belief.corrections.resize(horizons_.size() * belief.size());
  }
  next_due_ = kNever;
  for (std::size_t level = 0; level < horizons_.size(); ++level) {
    const Horizon& one = horizons_[level];
    if (!one.is_running && one.due <= belief.context.time) start(kalman, belief, level, gap);
    next_due_ = std::min(next_due_, one.due);
  }
}

void TrackRecord::start(Kalman& kalman, Belief& belief, std::size_t level, double gap) {
  const FilterDesign& design = kalman.design();
  Horizon& one = horizons_[level];
  one.seconds = std::ldexp(kShortestHorizon * gap, 2 * static_cast<int>(level));
  one.due = std::min(belief.context.time + from_seconds(one.seconds - gap / 2), kLatestTime);
  const auto signal = [&] { return design.fused[static_cast<std::size_t>(one.sensor)]; };
  const auto claim = [&] { return kalman.variance_ahead(belief, signal(), one.seconds); };
  double claimed = kNoValue;
  if (design.sources.tunes_itself && !std::isnan(one.error)) {
    one.calibrate(std::pow(design.noise_of(belief, signal()), 2), claimed = claim());
  }
  one.error = kNoValue;
  one.sensor = (one.sensor + 1) % static_cast<int>(design.fused.size());
  one.variance = design.fused.size() > 1 || std::isnan(claimed) ? claim() : claimed;
  one.is_running = std::isnormal(one.variance);
  std::fill_n(belief.corrections.data() + level * belief.size(), belief.size(), 0.0);
}

std::optional<TrackSummary> TrackRecord::summary() const {
  if (forecasts_ < kFewestForecasts) return std::nullopt;
  return TrackSummary{forecasts_, coverage_};
}

// Linear in the logarithm of the horizon, from 1 at the next reading, and level past the longest.
double TrackRecord::widening(double seconds) const {
  double from = horizons_.empty() ? 0 : horizons_.front().seconds / kShortestHorizon, factor = 1;
  for (const Horizon& one : horizons_) {
    if (seconds <= from || one.count < kFewestForecasts) break;
    if (one.seconds <= from) continue;
    const double share = std::min(std::log(seconds / from) / std::log(one.seconds / from), 1.0);
    factor = std::lerp(factor, one.widening, share);
    from = one.seconds;
  }
  return factor;
}

void TrackRecord::serialise(Archive& archive, const FilterDesign& design) {
  archive.serialise("forecasts", forecasts_);
  archive.serialise("coverage", coverage_);
  archive.serialise("next_due", next_due_);
  archive.list("horizons", horizons_, [&](Archive& own, Horizon& one) {
    own.serialise("due", one.due);
    own.serialise("seconds", one.seconds);
    own.serialise("variance", one.variance);
    own.serialise("error", one.error);
    own.serialise("running", one.is_running);
    own.serialise("sensor", one.sensor);
    own.serialise("count", one.count);
    own.serialise("widening", one.widening);
    own.require(one.sensor < std::ssize(design.fused) && one.due != kDawn && one.seconds > 0 &&
                    one.count <= kForecastsAveraged && one.widening > 0 &&
                    one.widening <= kMostWidening,
                "horizons");
  });
  archive.require(forecasts_ >= 0 && horizons_.size() <= kMostHorizons, "horizons");
}

}  // namespace twind::estimation
