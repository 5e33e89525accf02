#pragma once

#include <memory>

#include "service/ahead/bulletins.hpp"
#include "service/forecast/forecast.hpp"

namespace twind::service {

/// A question with all that it takes to answer it. It shares nothing that changes with its twin, so
/// any thread may run it.
class Inquiry {
 public:
  /// `state` has started, and has landed on the question's start. Throws InputError for a bad
  /// expression or too much work.
  Inquiry(Question question, const TwinSpec& spec, const State& state, const Bulletins& bulletins);

  const Question& question() const { return question_; }

  /// Call it once. A failure comes back in `error`.
  Forecast run(const std::atomic<bool>& cancelled);

 private:
  std::shared_ptr<const TwinSpec> spec_;  ///< A reload may have let go of it meanwhile.
  Question question_;
  std::unique_ptr<Branch> branch_;  ///< For a forecast;
  std::unique_ptr<State> state_;    ///< for advice, from which many are made.
};

}  // namespace twind::service
