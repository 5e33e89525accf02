#include "sim_core/kernel/sampling_plan.hpp"

#include <algorithm>
#include <cmath>

namespace twind {
namespace {

// Stages are whole blocks of vector lanes, and each is so many times the one before.
constexpr std::size_t kStageUnit = 16, kStageGrowth = 4;

/// An ensemble in which `hits` meet the watch.
struct Lot {
  std::size_t members, hits;

  /// The smallest sample that is all but sure to have a hit.
  std::size_t least_sample() const {
    std::size_t drawn = 0;
    for (double none = 1; none > kSamplingRisk; ++drawn)
      none *= static_cast<double>(members - hits - drawn) / static_cast<double>(members - drawn);
    return drawn;
  }

  /// The most hits that a sample, of at least the least size, is all but sure to exceed.
  std::size_t acceptance_number(std::size_t sample) const {
    const std::size_t misses = members - hits;
    std::size_t count = sample > misses ? sample - misses : 0;
    double log_chance =
        log_choose(hits, count) + log_choose(misses, sample - count) - log_choose(members, sample);
    for (double sum = std::exp(log_chance); sum <= kSamplingRisk; sum += std::exp(log_chance)) {
      log_chance += std::log(static_cast<double>((hits - count) * (sample - count)) /
                             static_cast<double>((count + 1) * (misses + count + 1 - sample)));
      ++count;
    }
    return std::max<std::size_t>(count, 1) - 1;
  }

  static double log_choose(std::size_t all, std::size_t chosen) {
    double sum = 0;
    for (std::size_t i = 0; i < chosen; ++i)
      sum += std::log(static_cast<double>(all - i) / static_cast<double>(i + 1));
    return sum;
  }
};

}  // namespace

std::vector<SamplingStage> sampling_plan(std::size_t members, double share, std::size_t alike) {
  if (share <= 0) return {};
  const double hits = std::ceil(share * static_cast<double>(members) - 1e-6);
  const Lot lot{members, std::clamp<std::size_t>(static_cast<std::size_t>(hits), 1, members)};
  std::size_t size = (lot.least_sample() * alike + kStageUnit - 1) / kStageUnit * kStageUnit;
  if (size >= members) return {{members, 0}};
  std::vector<SamplingStage> stages;
  do {
    stages.push_back({size, lot.acceptance_number(size / alike)});
    size *= kStageGrowth;
  } while (2 * size <= members);
  return stages;
}

}  // namespace twind
