#include "estimation/health/spikes.hpp"

#include <algorithm>

namespace twind::estimation {
namespace {

constexpr std::size_t kLongestSpike = 3;
constexpr double kSpansOfASpike = 5;
constexpr std::ptrdiff_t kTailsInAll = 10;

}  // namespace

std::vector<std::size_t> spikes_of(std::span<const Sample> samples, std::size_t signal) {
  std::vector<double> values;
  for (const Sample& sample : samples) {
    if (sample.is_of(signal)) values.push_back(sample.value);
  }
  if (std::ssize(values) < kTailsInAll) return {};
  const auto ranked = [&](std::ptrdiff_t rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values.begin()[rank];
  };
  const std::ptrdiff_t tail = std::ssize(values) / kTailsInAll;
  const double low = ranked(tail), high = ranked(std::ssize(values) - 1 - tail);
  if (low == high) return {};
  const double margin = kSpansOfASpike * (high - low);

  // An excursion that goes on is the asset's own, however little of it is that far out.
  std::vector<std::size_t> spikes, run;
  std::size_t length = 0;
  const auto end_run = [&] {
    if (length <= kLongestSpike) spikes.insert(spikes.end(), run.begin(), run.end());
    run.clear();
    length = 0;
  };
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (!samples[i].is_of(signal)) continue;
    const double beyond = std::max(low - samples[i].value, samples[i].value - high);
    if (beyond <= high - low) {
      end_run();
      continue;
    }
    ++length;
    if (beyond > margin) run.push_back(i);
  }
  end_run();
  return spikes;
}

}  // namespace twind::estimation
