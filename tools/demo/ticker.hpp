#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "sim_core/time.hpp"

namespace twind::demo {

/// The demo's table: a line for each state that the twin publishes, beside the truth of that
/// instant. Payloads that are not what the demo sends are passed over.
class Ticker {
 public:
  static std::string heading();

  void see_reading(std::string_view payload);
  void see_state(std::string_view payload);

  /// A state falls between two readings, so its line is ready once the later one has come.
  std::optional<std::string> next_line();

 private:
  static constexpr std::size_t kMostKept = 1000;  ///< Of readings, and of states.

  struct Reading {
    Time time;
    double voltage, truth, sensor;
  };

  struct Estimate {
    Time time;
    double speed, speed_sd, friction;
  };

  std::optional<Time> start_;
  std::deque<Reading> readings_;
  std::deque<Estimate> estimates_;
};

}  // namespace twind::demo
