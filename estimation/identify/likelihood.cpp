#include "estimation/identify/likelihood.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "estimation/filter/filter_state.hpp"

namespace twind::estimation {
namespace {

// Beyond this many sd, the cost of a miss grows only as its logarithm. One jump of the asset would
// otherwise outweigh a whole log.
constexpr double kFarMiss = 5;

// A forecast runs for this many times the square root of the number of instants in its segment, so
// that a longer log gives both longer forecasts and more of them.
constexpr double kForecastLength = 4;

// The errors of one forecast are much alike, so each says less than an innovation does.
constexpr double kForecastWeight = 0.1;

bool is_fused(const FilterSettings& settings, const Sample& sample) {
  return sample.kind == SampleKind::sensor && settings.signals[sample.signal].fuse;
}

struct Miss {
  double error = 0;
  double variance = 0;
};

FilterSettings ungated(FilterSettings settings) {
  for (SignalSettings& signal : settings.signals) signal.gate.reset();
  return settings;
}

PerThread<Kalman> workspace_for(const FilterDesign& design) {
  return PerThread<Kalman>([&design] { return std::make_unique<Kalman>(design); });
}

/// A filter, and a copy of it that is given the inputs alone.
struct Contender {
  explicit Contender(const FilterSettings& settings) : design(ungated(settings)) {}

  void start(const Asset& asset) { forecast = filter = FilterState(kalman, asset); }

  Miss miss(FilterState& state, const Sample& reading) {
    Notices notices;
    state.land(reading.time, notices);
    kalman->innovation(state.belief(), reading.signal, reading.value, innovation);
    return {innovation.value, innovation.variance()};
  }

  FilterDesign design;
  PerThread<Kalman> kalman = workspace_for(design);
  FilterState filter{kalman, {}};
  FilterState forecast{filter};
  Innovation innovation;
};

/// Runs the variants side by side, so that no innovation has to be kept.
class Contest {
 public:
  explicit Contest(std::span<const FilterSettings> variants)
      : settings_(variants.front()),
        size_(variants.size() - 1),
        misses_(variants.size()),
        shifts_(size_),
        growths_(size_),
        counts_(settings_.signals.size()),
        total_{.slope = std::vector<double>(size_),
               .information = std::vector<double>(size_ * size_),
               .forecast_nis = std::vector<double>(counts_.size())} {
    for (const FilterSettings& variant : variants) contenders_.emplace_back(variant);
  }

  void play(const LogSegment& segment) {
    for (Contender& contender : contenders_) contender.start(segment.asset);
    const double instants =
        static_cast<double>(segment.samples.size()) / static_cast<double>(counts_.size());
    const auto length = static_cast<std::size_t>(kForecastLength * std::sqrt(instants) + 1);
    std::vector<bool> heard(counts_.size());
    std::size_t taken = 0;
    bool scored = false;
    Notices ignored;
    const auto before = [&](const Sample& sample) {
      // A sensor's first reading may be where its state starts, so nothing foresees it.
      scored = is_fused(settings_, sample) && heard[sample.signal];
      if (scored) score(sample);
      if (is_fused(settings_, sample)) heard[sample.signal] = true;
    };
    const auto after = [&](const Sample& sample, const Verdict&) {
      const bool renew = taken++ % (length * counts_.size()) == 0;
      for (Contender& contender : contenders_) {
        if (&contender != &contenders_.front()) feed(contender.filter, sample, ignored);
        if (renew) contender.forecast = contender.filter;
        if (!renew && !scored) feed(contender.forecast, sample, ignored);
      }
      ignored.clear();
    };
    feed_all(contenders_.front().filter, segment.samples, ignored, before, after);
  }

  Likelihood finish() {
    for (std::size_t s = 0; s < counts_.size(); ++s) total_.forecast_nis[s] /= counts_[s];
    return total_;
  }

 private:
  void score(const Sample& reading) {
    add(&Contender::filter, reading, 1);
    const double square = add(&Contender::forecast, reading, kForecastWeight);
    if (std::isnan(square)) return;
    total_.forecast_nis[reading.signal] += square;
    ++counts_[reading.signal];
  }

  /// Returns the square of the miss in sd, up to that of a far one. NaN if the equations fail.
  double add(FilterState Contender::* state, const Sample& reading, double weight) {
    for (std::size_t c = 0; c < misses_.size(); ++c) {
      misses_[c] = contenders_[c].miss(contenders_[c].*state, reading);
      if (!std::isfinite(misses_[c].error * misses_[c].error + misses_[c].variance)) {
        return kNoValue;
      }
    }
    const auto [error, variance] = misses_.front();
    const double sd = std::sqrt(variance);
    const double z = error / sd;
    const double excess = std::max(z * z / (kFarMiss * kFarMiss), 1.0);
    const double square = z * z / excess;
    total_.cost += weight * (std::log(sd) + square * (excess > 1 ? 1 + std::log(excess) : 1) / 2);
    for (std::size_t i = 0; i < size_; ++i) {
      shifts_[i] = (misses_[i + 1].error - error) / sd;
      growths_[i] = misses_[i + 1].variance / variance - 1;
      total_.slope[i] += weight * (growths_[i] * (1 - square) / 2 + shifts_[i] * z / excess);
    }
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t j = 0; j < size_; ++j) {
        total_.information[i * size_ + j] +=
            weight * (growths_[i] * growths_[j] / 2 + shifts_[i] * shifts_[j] / excess);
      }
    }
    return square;
  }

  const FilterSettings& settings_;
  std::size_t size_;
  std::deque<Contender> contenders_;
  std::vector<Miss> misses_;
  std::vector<double> shifts_, growths_, counts_;
  Likelihood total_;
};

}  // namespace

std::vector<LogSegment> without_wild_readings(const FilterSettings& settings,
                                              std::span<const LogSegment> segments) {
  const FilterDesign design(settings);
  const PerThread<Kalman> kalman = workspace_for(design);
  std::vector<LogSegment> tame;
  tame.reserve(segments.size());
  for (const LogSegment& segment : segments) {
    std::vector<Sample>& kept = tame.emplace_back(LogSegment{segment.asset}).samples;
    FilterState state(kalman, segment.asset);
    std::vector<std::size_t> heard(settings.signals.size());
    feed_all(state, segment.samples, [&](const Sample& sample, const Verdict& verdict) {
      const bool is_second = is_fused(settings, sample) && ++heard[sample.signal] == 2;
      if (!verdict.refused) {
        kept.push_back(sample);
      } else if (is_second) {  // No gate saw the first, which may have been the wild one.
        std::erase_if(kept, [&](const Sample& earlier) {
          return is_fused(settings, earlier) && earlier.signal == sample.signal;
        });
      }
    });
  }
  return tame;
}

std::vector<double> state_ranges(const FilterSettings& settings,
                                 std::span<const LogSegment> segments) {
  const FilterDesign design(settings);
  const PerThread<Kalman> kalman = workspace_for(design);
  std::vector<double> low(design.model().state_count(), std::numeric_limits<double>::max());
  std::vector<double> ranges(low.size(), std::numeric_limits<double>::lowest());
  for (const LogSegment& segment : segments) {
    FilterState state(kalman, segment.asset);
    feed_all(state, segment.samples, [&](const Sample&, const Verdict&) {
      for (std::size_t s = 0; s < low.size(); ++s) {
        const double value = state.belief().context.values[design.model().first_state() + s];
        low[s] = std::min(low[s], value);
        ranges[s] = std::max(ranges[s], value);
      }
    });
  }
  for (std::size_t s = 0; s < low.size(); ++s) ranges[s] -= low[s];
  return ranges;
}

Likelihood likelihood_of(std::span<const FilterSettings> variants,
                         std::span<const LogSegment> segments) {
  Contest contest(variants);
  for (const LogSegment& segment : segments) contest.play(segment);
  return contest.finish();
}

}  // namespace twind::estimation
