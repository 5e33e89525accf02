#include "ingest/mqtt/rate_limiter.hpp"

#include <algorithm>
#include <cmath>

namespace twind::ingest {
namespace {

// A sender that wakes late may make up this much, for which the gaps are a little wider.
constexpr std::chrono::milliseconds kMadeUpFor{10};
constexpr double kGapMargin = 1.05;

constexpr std::chrono::seconds kOneRefusal{1};
constexpr double kDeepestCut = 16;

// After each such time with no refusal the rate rises by a half, until it is no limit at all.
constexpr std::chrono::minutes kCalmTime{1};
constexpr double kRise = 1.5;
constexpr double kAsGoodAsUnpaced = 100'000;

}  // namespace

void RateLimiter::spend(Clock::time_point now) {
  if (lowered_ > 0 && now - changed_ >= kCalmTime) {
    lowered_ *= std::pow(kRise, (now - changed_) / kCalmTime);
    changed_ = now;
    if (lowered_ >= (stated_ > 0 ? stated_ : kAsGoodAsUnpaced)) lowered_ = 0;
  }
  if (rate() == 0) return;
  const std::chrono::duration<double> gap(kGapMargin / rate());
  next_ = std::max(next_, now - kMadeUpFor) + std::chrono::ceil<Clock::duration>(gap);
}

bool RateLimiter::slow_down(Clock::time_point now) {
  if (lowered_ > 0 && now - changed_ < kOneRefusal) return true;
  const double slowest = cautious_ / kDeepestCut;
  if (rate() > 0 && rate() <= slowest) return false;
  changed_ = now;
  next_ = std::max(next_, now + kOneRefusal);  // So that the broker's own count runs down.
  lowered_ = rate() == 0 ? cautious_ : std::clamp(rate() / 2, slowest, cautious_);
  return true;
}

}  // namespace twind::ingest
