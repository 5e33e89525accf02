#pragma once

#include <string>
#include <string_view>

#include "tools/demo/truth.hpp"

namespace twind::demo {

/// The demo's table: a line for each state that the twin publishes, beside the truth of that
/// instant. Payloads that are not what the demo sends are passed over.
class Ticker {
 public:
  explicit Ticker(const Experiment& experiment) : truth_(experiment) {}

  static std::string heading();

  void see_reading(std::string_view payload);

  /// Empty for a state that has nothing to show.
  std::string line_for(std::string_view state) const;

 private:
  Truth truth_;
  Time start_ = kNever;  ///< The earliest stamp,
  Time newest_ = kDawn;  ///< the latest,
  double sensor_ = 0;    ///< and its reading.
};

}  // namespace twind::demo
