#pragma once

#include <span>
#include <vector>

#include "sim_core/kernel/blueprint.hpp"
#include "sim_core/kernel/state.hpp"

namespace twind {

/// The samples of one asset in one log, in the order of comes_before().
struct LogSegment {
  Asset asset;
  std::vector<Sample> samples{};
};

/// The sample of the same input that follows the first of these, if there is one and it is later.
inline const Sample* next_of_input(std::span<const Sample> samples) {
  for (const Sample& later : samples.subspan(1)) {
    if (later.is_of(samples[0].signal)) return later.time > samples[0].time ? &later : nullptr;
  }
  return nullptr;
}

/// The pass of a state over a log, for `estimate`, `forecast` and `fit` alike. `before(sample)`
/// finds the state as the sample before left it, and `after(sample, verdict)` as this one does.
template <class Before, class After>
void feed_all(State& state, std::span<const Sample> samples, Notices& notices, const Before& before,
              const After& after) {
  for (const Sample& sample : samples) {
    before(sample);
    after(sample, feed(state, sample, notices));
  }
}

/// The same, for a caller that wants only the verdicts.
template <class After>
void feed_all(State& state, std::span<const Sample> samples, const After& after) {
  Notices ignored;
  feed_all(state, samples, ignored, [&](const Sample&) { ignored.clear(); }, after);
}

}  // namespace twind
