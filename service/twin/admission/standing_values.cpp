#include "service/twin/admission/standing_values.hpp"

#include <algorithm>

namespace twind::service {
namespace {

using namespace std::chrono_literals;

// Silence says nothing until the sender would surely have looked again.
constexpr int kGapsOfASilence = 3;
constexpr Duration kShortestSilence = 10s, kShortestAtAnUnknownPace = 1min;

// Repeats come at the sensor's own pace, and thin out as the silence grows.
constexpr Duration kShortestPeriod = 1s, kLongestThinnedPeriod = 1min;
constexpr int kPeriodsInASilence = 20;

// A change may be on its way.
constexpr Duration kTimeInFlight = 1s;

// After a leap of the clock, the rest are passed over.
constexpr int kMostAtOnce = 10'000;

}  // namespace

void StandingValues::hear(const ingest::Reading& reading, Time time, Time arrival) {
  if (!reading.value) return drop(reading.signal);
  Standing& standing = signals_[reading.signal];
  const Time written = reading.stamp ? reading.stamp->time : kDawn;
  if (written < standing.written && time == standing.time) return;  // It has been overtaken.
  standing.gap.add(time);
  const Duration least = standing.gap.is_known() ? kShortestSilence : kShortestAtAnUnknownPace;
  const Duration silence = std::max(from_seconds(kGapsOfASilence * standing.gap.seconds()), least);
  standing = {*reading.value, written, time, arrival, arrival + silence, standing.gap};
}

void StandingValues::drop(std::uint32_t signal) {
  const auto standing = signals_.find(signal);
  if (standing != signals_.end()) standing->second = {.gap = standing->second.gap};
}

void StandingValues::repeat(Time now, Time edge, std::vector<Sample>& samples) {
  for (auto& [signal, standing] : signals_) {
    for (int count = 1; standing.due <= now; ++count) {
      if (count == kMostAtOnce) standing.due = now;
      const Duration silence = standing.due - standing.arrival;
      // On the sender's clock, so that its next reading comes after this.
      const Time time = standing.time + silence - kTimeInFlight;
      if (time > edge) samples.push_back({time, SampleKind::sensor, signal, standing.value});
      standing.due += std::max({from_seconds(standing.gap.seconds()), kShortestPeriod,
                                std::min(silence / kPeriodsInASilence, kLongestThinnedPeriod)});
    }
  }
}

}  // namespace twind::service
