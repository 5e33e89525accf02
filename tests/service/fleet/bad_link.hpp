#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim_core/base/random.hpp"
#include "sim_core/base/time.hpp"

namespace twind::service {

/// A twin file, and what its asset sends. The twin's id is "m" and its topic "plant/m".
struct Subject {
  std::string name;
  std::string twin;
  std::string model;  ///< As for FakeHost::load.
  std::function<double(std::uint32_t signal, double seconds, Random& random)> reading;
};

struct SentReading {
  Time stamp;
  std::uint32_t signal;
  std::optional<double> value;  ///< Empty for null.
};

/// One message, as it reaches the daemon.
struct Parcel {
  Time arrival;
  std::vector<SentReading> readings;
};

/// A device and a link, each with faults of its own that are drawn from the seed. Times are whole
/// ticks, so that stamps, arrivals and the edges of windows often coincide.
class BadLink {
 public:
  static constexpr Duration kTick = std::chrono::milliseconds(50);

  BadLink(const Subject& subject, std::size_t signals, Random random)
      : subject_(&subject), signals_(signals), random_(random) {}

  /// In order of arrival.
  std::vector<Parcel> traffic(Time start) {
    const Duration period = ticks(3) + kTick, ahead = random_.chance(0.2) ? ticks(30) : Duration();
    const double batching = rate(0.8), pause = rate(0.15);
    Time time = start;
    std::vector<SentReading> batch;
    for (int i = 0; i < kInstants; ++i) {
      time += random_.chance(pause) ? ticks(50) : period;
      const Duration error = random_.chance(future_) ? ticks(200) : ahead;
      measure(time + error, to_seconds(time - start), batch);
      if (random_.chance(batching)) continue;
      if (random_.chance(0.3)) std::ranges::reverse(batch);
      if (!batch.empty()) send({time, std::move(batch)});
      batch.clear();
    }
    std::ranges::stable_sort(parcels_, {}, &Parcel::arrival);
    return std::move(parcels_);
  }

 private:
  static constexpr int kInstants = 30;

  Duration ticks(int most) { return kTick * static_cast<int>(random_.uniform(0, most + 1)); }

  /// Half of all runs are spared each fault.
  double rate(double most) { return random_.chance(0.5) ? random_.uniform(0, most) : 0; }

  void measure(Time stamp, double seconds, std::vector<SentReading>& batch) {
    for (std::uint32_t signal = 0; signal < signals_; ++signal) {
      if (random_.chance(absent_)) continue;
      std::optional<double> value = subject_->reading(signal, seconds, random_);
      if (random_.chance(wild_)) *value += 100;
      if (random_.chance(0.02)) value.reset();
      batch.push_back({stamp, signal, value});
    }
  }

  void send(Parcel parcel) {
    if (parcel.arrival >= outage_end_ && random_.chance(outage_)) {
      outage_end_ = parcel.arrival + ticks(80);
      backlog_kept_ = random_.chance(0.7);
    }
    const bool out = parcel.arrival < outage_end_;
    if (random_.chance(loss_) || (out && !backlog_kept_)) return;
    const Time sent = std::max(parcel.arrival, outage_end_) + delay_;
    for (int copies = random_.chance(doubling_) ? 2 : 1; copies > 0; --copies) {
      parcel.arrival = sent + (random_.chance(lateness_) ? ticks(60) : ticks(jitter_));
      parcels_.push_back(parcel);
    }
  }

  const Subject* subject_;
  std::size_t signals_;
  Random random_;
  double absent_ = rate(0.6), wild_ = rate(0.1), future_ = rate(0.1), loss_ = rate(0.3),
         doubling_ = rate(0.4), lateness_ = rate(0.5), outage_ = rate(0.15);
  Duration delay_ = ticks(4);
  int jitter_ = static_cast<int>(rate(8));
  Time outage_end_ = kDawn;
  bool backlog_kept_ = false;
  std::vector<Parcel> parcels_;
};

}  // namespace twind::service
