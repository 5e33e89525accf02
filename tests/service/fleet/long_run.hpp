#pragma once

#include <fmt/core.h>
#include <malloc.h>

#include "sim_core/base/random.hpp"
#include "tests/service/fake_host.hpp"

namespace twind::service {

/// The motor twin, sent a message a second for as long as is asked. A tenth of them are up to 8 s
/// late. Nothing that it publishes is kept.
class LongRun : public FakeHost {
 public:
  void run_for(std::int64_t seconds) {
    for (const std::int64_t end = second_ + seconds; second_ < end; ++second_) {
      const double now = static_cast<double>(second_);
      on_the_way_.emplace(now + (random_.chance(0.1) ? random_.uniform(1, 8) : 0.01), at(now));
      while (!on_the_way_.empty() && on_the_way_.begin()->first < now + 1) {
        const auto [arrival, stamp] = *on_the_way_.begin();
        on_the_way_.erase(on_the_way_.begin());
        receive(arrival, {.topic = "plant/m",
                          .payload = fmt::format(R"({{"timestamp":{},"voltage":12,"speed":{}}})",
                                                 stamp.time_since_epoch().count(),
                                                 1200.0 / 7 + 2 * random_.normal())});
      }
    }
  }

  /// Bytes that the whole process has in use. Under a sanitizer it is 0.
  static double heap() { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); }

  std::size_t journal() { return service.find("m")->timeline().journal().size(); }

 private:
  void publish(ingest::Message /*message*/) override {}

  Random random_{1};
  std::int64_t second_ = 0;
  std::multimap<double, Time> on_the_way_;  ///< Stamps, by arrival.
};

}  // namespace twind::service
