#include "sim_core/line/parts_counter.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "sim_core/base/archive.hpp"
#include "sim_core/line/layout.hpp"

namespace twind::line {
namespace {

using Mark = PartsCounter::Mark;

/// A rise of up to `haste` times the parts that the time allows, and `spare` parts more.
struct Allowance {
  double haste, spare;

  bool covers(double parts, double expected) const {
    return parts >= 0 && parts <= kMostQueued && parts <= spare + haste * expected;
  }
};

constexpr Allowance kOrdinaryRise{3, 3};     // Believed at once.
constexpr Allowance kPossibleRise{10, 100};  // Believed once the next reading bears it out.
constexpr Allowance kRiseOverTheTop{1.5, 1};

// Where binary registers and decimal displays start again from 0.
constexpr std::array kRollovers{0x1p8, 0x1p15, 0x1p16, 0x1p24, 0x1p31, 0x1p32, 1e3,
                                1e4,   1e5,    1e6,    1e7,    1e8,    1e9};

bool exists(const Mark& mark) { return !std::isnan(mark.value); }

double seconds_between(const Mark& from, const Mark& to) { return to_seconds(to.time - from.time); }

/// The parts that take a counter over its top to a lower reading, if they fit the time.
std::optional<double> rolled_over(const Mark& from, const Mark& to, double pace) {
  for (const double top : kRollovers) {
    const double parts = top - from.value + to.value;
    if (from.value < top && kRiseOverTheTop.covers(parts, pace * seconds_between(from, to))) {
      return parts;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::int64_t> PartsCounter::take(const Mark& reading, double cycle) {
  if (!exists(believed_)) {
    believed_ = reading;
    return reading.count;
  }
  if (exists(doubted_) && bears_out_doubted(reading, cycle)) accept_doubted(reading, cycle);
  doubted_ = {};
  if (const auto parts = parts_until(reading, cycle)) {
    believe(reading, *parts);
  } else if (exists(left_) && is_ordinary(left_, reading, cycle)) {  // The jump was false too.
    believed_ = std::exchange(left_, {});
    believe(reading, std::max(reading.value - believed_.value, since_jump_));
  } else {
    doubted_ = reading;
    return std::nullopt;
  }
  const auto most = static_cast<std::int64_t>(2 * kMostQueued);
  return std::clamp(believed_.count, std::max<std::int64_t>(reading.count - most, 0),
                    reading.count + most);
}

bool PartsCounter::is_ordinary(const Mark& from, const Mark& to, double cycle) const {
  return kOrdinaryRise.covers(to.value - from.value,
                              std::fmax(pace_, 1 / cycle) * seconds_between(from, to));
}

/// How many parts a rise is off the counter's recent pace, or with none off the model's.
double PartsCounter::misfit(const Mark& from, const Mark& to, double cycle) const {
  const double pace = std::isnan(pace_) ? 1 / cycle : pace_;
  return std::abs(to.value - from.value - pace * seconds_between(from, to));
}

bool PartsCounter::bears_out_doubted(const Mark& reading, double cycle) const {
  if (!kPossibleRise.covers(reading.value - doubted_.value,
                            seconds_between(doubted_, reading) / cycle)) {
    return false;
  }
  return !is_ordinary(believed_, reading, cycle) ||
         misfit(doubted_, reading, cycle) < misfit(believed_, reading, cycle);
}

void PartsCounter::accept_doubted(const Mark& next, double cycle) {
  const double seconds = seconds_between(believed_, doubted_);
  const double rise = doubted_.value - believed_.value;
  const bool began_false =
      believed_.value == 0 && std::isnan(pace_) && is_ordinary(doubted_, next, cycle);
  if (!began_false && kPossibleRise.covers(rise, seconds / cycle)) return believe(doubted_, rise);

  // Across a jump the counter says little. The twin's own count stands, within what it does say.
  const double pace = std::fmax(pace_, 1 / cycle);
  double parts = std::fmin(static_cast<double>(doubted_.count - believed_.count), pace_ * seconds);
  if (rise < 0 && kRiseOverTheTop.covers(doubted_.value, pace * seconds)) {
    parts = rolled_over(believed_, doubted_, pace).value_or(std::max(parts, doubted_.value));
  }
  left_ = believed_;
  since_jump_ = 0;
  earlier_ = {};
  believed_ = {doubted_.value, believed_.count + std::llround(parts), doubted_.time};
}

/// Since the believed reading, if there is no reason for doubt. Negative if that one was too high.
std::optional<double> PartsCounter::parts_until(const Mark& reading, double cycle) const {
  const double rise = reading.value - believed_.value;
  if (is_ordinary(believed_, reading, cycle)) return rise;
  const bool may_be_reset = reading.value <= 1 + seconds_between(believed_, reading) / cycle;
  if (rise < 0 && !may_be_reset && reading.value >= earlier_.value) return rise;
  return std::nullopt;
}

void PartsCounter::believe(Mark reading, double parts) {
  reading.count = believed_.count + std::llround(parts);
  const double seconds = seconds_between(believed_, reading);
  if (seconds > 0 && parts >= 0) pace_ = parts / seconds;
  if (parts > 0) {
    earlier_ = believed_;
    if (since_jump_ > 0) left_ = {};
    since_jump_ = exists(left_) ? parts : 0;
  }
  believed_ = reading;
}

void PartsCounter::restart(Time time) {
  const Mark latest = exists(doubted_) ? doubted_ : believed_;
  *this = {};
  if (latest.time == time) believed_ = {latest.value, 0, time};
}

void PartsCounter::serialise(Archive& archive) {
  believed_.serialise(archive);
  archive.serialise("earlier", earlier_);
  archive.serialise("doubted", doubted_);
  archive.serialise("left", left_);
  archive.serialise("since_jump", since_jump_);
  archive.serialise("pace", pace_);
  archive.require(since_jump_ >= 0 && since_jump_ <= kMostQueued && !(pace_ < 0), "counters");
}

void PartsCounter::Mark::serialise(Archive& archive) {
  archive.serialise("last", value);
  archive.serialise("count", count);
  archive.serialise("time", time);
  archive.require(std::isnan(value) || (time != kDawn && value >= 0), "counters");
}

}  // namespace twind::line
