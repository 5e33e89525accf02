#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/demo/truth.hpp"

namespace twind::tools::demo {

/// The demo's table: a line for each state that the twin publishes, for the motor beside the truth
/// of that instant. Payloads that are not what the demo sends are passed over.
class Ticker {
 public:
  /// `address` is the page's.
  Ticker(const Experiment& experiment, std::string address);

  std::string heading() const;

  void see_reading(std::string_view payload);

  /// Empty for a state that has nothing to show. In a run without end, lines become rare after the
  /// first round, and the address is repeated among them.
  std::string line_for(std::string_view state);

  /// Empty but for a mismatch, a diagnosis or an alarm.
  static std::string line_for_event(std::string_view event);

 private:
  const Experiment& experiment_;
  std::string address_;
  std::optional<Truth> truth_;
  Duration next_line_{};
  std::int64_t lines_ = 0;
  Time start_ = kNever;  ///< The earliest stamp,
  Time newest_ = kDawn;  ///< the latest,
  double sensor_ = 0;    ///< and its reading.
};

}  // namespace twind::tools::demo
