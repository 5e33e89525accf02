#include "estimation/health/episode.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/base/archive.hpp"

namespace twind::estimation {
namespace {

constexpr double kBiasMemory = 10;  // Readings.
constexpr int kMostRelapses = 3;
constexpr int kGapsOfASilence = 20;

// The lean is a longer mean than the bias, and scatters less.
constexpr double kCreep = 0.75;

}  // namespace

Episode::Change Episode::add(Time time, double innovation, double sd, bool jumped) {
  if (time > last_) gap_ = time - last_;
  last_ = time;
  // An error that has come back may be creeping back again, and must not become usual.
  const int settled = relapses_ == 0 ? kQuietReadings : kLongAgo;
  detector_.set_learning(quiet_ >= settled || (quiet_ == kQuietReadings - 1 && detector_.loud()));
  if (jumped) return begin(innovation, open());
  if (detector_.add(unexplained(innovation) / sd)) {
    return begin(innovation, open() || lingers(innovation));
  }
  if (creeps_back()) return begin(innovation, true);

  if (open()) {
    const double usual = detector_.usual_bias() * sd;
    averaged_ = std::min(averaged_ + 1, kBiasMemory);
    bias_ += (innovation - bias_) / averaged_;
    extra_variance_ = std::max(bias_ * bias_ - usual * usual, 0.0);
  }
  if (extra_variance_ > 0) side_ += bias_;
  // An episode waits one reading short of its end while the bias still leans its way, or until
  // a sensor's greater noise has come to count as usual.
  const bool leans = (bias_ - detector_.usual_mean() * sd) * side_ > 0;
  const int most = open() && (leans || detector_.loud()) ? kQuietReadings - 1 : kLongAgo;
  quiet_ = extra_variance_ > 0 ? 0 : std::min(quiet_ + 1, most);
  if (!open()) bias_ = 0;
  return Change::none;
}

// The bias is a push between two readings, which doubles when one of them is lost.
double Episode::unexplained(double innovation) const {
  if (extra_variance_ == 0) return innovation;
  return innovation - std::clamp(innovation, std::min(2 * bias_, 0.0), std::max(2 * bias_, 0.0));
}

bool Episode::is_open(Time now) const { return open() && (now - last_) / kGapsOfASilence <= gap_; }

// With frequent readings, an error that was only held down takes many of them to show again.
bool Episode::creeps_back() const {
  const double lean = side_ > 0 ? detector_.lean() : -detector_.lean();
  return !open() && quiet_ < kLongAgo && lean > kCreep * detector_.usual_bias();
}

// An error that has become usual for the sensor cannot be seen to creep back, since it never left.
bool Episode::lingers(double innovation) const {
  return quiet_ < kLongAgo && innovation * side_ > 0 && detector_.overhangs(side_);
}

Episode::Change Episode::begin(double innovation, bool relapse) {
  relapses_ = relapse ? std::min(relapses_ + 1, kMostRelapses) : 0;
  detector_.restart();
  // The error may come back in full by the next reading, or never: that reading will tell.
  bias_ = innovation;
  if (!relapse) side_ = innovation;
  averaged_ = 0;
  extra_variance_ = innovation * innovation;
  quiet_ = 0;
  return relapse ? Change::relapse : Change::fresh;
}

void Episode::serialise(Archive& archive) {
  archive.serialise("detector", detector_);
  archive.serialise("last", last_);
  archive.serialise("bias", bias_);
  archive.serialise("averaged", averaged_);
  archive.serialise("side", side_);
  archive.serialise("extra_variance", extra_variance_);
  archive.serialise("quiet", quiet_);
  archive.serialise("relapses", relapses_);
  archive.serialise("gap", gap_);
}

}  // namespace twind::estimation
