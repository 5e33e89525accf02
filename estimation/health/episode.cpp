#include "estimation/health/episode.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim_core/base/archive.hpp"

namespace twind::estimation {
namespace {

constexpr int kMostRelapses = 4;
constexpr int kGapsOfASilence = 20;
constexpr int kReadingsToSettle = 20;

// A standing error counts from this many sd of an innovation.
constexpr double kStanding = 0.5;

// Changes recur once this many have come within about this many readings.
constexpr double kChangesThatRecur = 2.5;
constexpr double kReadingsOfARecurrence = 2000;

}  // namespace

Episode::Change Episode::add(const Reading& reading) {
  if (reading.time > last_) gap_ = reading.time - last_;
  last_ = reading.time;
  changes_ = std::max(changes_ - 1 / kReadingsOfARecurrence, 0.0);
  const Cusum::Alarm alarm =
      reading.jumped ? Cusum::Alarm::sudden : detector_.add(reading.innovation / reading.sd);
  if (alarm != Cusum::Alarm::none) return begin(reading, alarm);
  quiet_ = std::min(quiet_ + 1, kLongAgo);
  if (quiet_ != kReadingsToSettle) return Change::none;
  if (!std::exchange(recovering_, false)) return Change::settled;
  const bool overshot = reading.standing * side_ < 0 && std::abs(reading.standing) > reading.sd;
  side_ = overshot ? -side_ : 0;
  return overshot ? Change::overshot : Change::settled;
}

Episode::Change Episode::begin(const Reading& reading, Cusum::Alarm alarm) {
  const bool creeps = alarm == Cusum::Alarm::creeping;
  const double side = creeps ? detector_.creep() : reading.innovation;
  const bool goes_back = side * side_ < 0 && side * reading.standing < 0 &&
                         std::abs(reading.standing) > kStanding * reading.sd;
  Change change = goes_back ? Change::recovery : Change::fresh;
  if (open() || (creeps && quiet_ < kLongAgo && !goes_back)) change = Change::relapse;
  relapses_ = change == Change::relapse ? std::min(relapses_ + 1, kMostRelapses) : 0;
  // Two sensors that differ a little do so whatever the twin does.
  if (creeps && relapses_ == kMostRelapses) detector_.accept_bias();
  detector_.restart();
  if (change == Change::fresh) side_ = side;
  if (change != Change::relapse) {
    recovering_ = change == Change::recovery;
    changes_ = std::min(changes_ + 1, 2 * kChangesThatRecur);
  }
  size_ = reading.innovation;
  jumped_ = reading.jumped;
  crept_ = creeps;
  quiet_ = 0;
  return change;
}

void Episode::dismiss() {
  changes_ = std::max(changes_ - 1, 0.0);
  side_ = 0;
  relapses_ = 0;
  quiet_ = kLongAgo;
  recovering_ = false;
}

double Episode::allowance(double innovation) const {
  return quiet_ < kReadingsToSettle && innovation * size_ > 0 ? 2 * std::abs(size_) : 0;
}

bool Episode::recurs() const { return changes_ > kChangesThatRecur; }

bool Episode::includes(const Episode& other) const {
  return quiet_ < (other.crept_ ? kLongAgo : kQuietReadings) &&
         (other.last_ - last_) / kGapsOfASilence <= gap_;
}

void Episode::serialise(Archive& archive) {
  archive.serialise("detector", detector_);
  archive.serialise("last", last_);
  archive.serialise("side", side_);
  archive.serialise("size", size_);
  archive.serialise("changes", changes_);
  archive.serialise("quiet", quiet_);
  archive.serialise("relapses", relapses_);
  archive.serialise("recovering", recovering_);
  archive.serialise("gap", gap_);
}

}  // namespace twind::estimation
