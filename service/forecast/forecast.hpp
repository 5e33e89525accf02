#pragma once

#include <string>
#include <vector>

#include "service/forecast/question.hpp"

namespace twind::service {

inline constexpr std::string_view kTooLate =
    "the forecast was not ready by its deadline; allow longer, or ask for fewer members";

/// One quantity's spread at each of a forecast's times, over the members that have a value
/// there. An angle's band runs upward from p05 to p95, so p95 is the smaller where it spans the
/// seam.
struct Fan {
  std::size_t quantity = 0;
  std::vector<double> mean{}, p05{}, p50{}, p95{};
};

/// When a watch first comes true. Percentiles are seconds, over all members that did not diverge
/// before it, and infinite where too few get there. All are NaN if there is no such member.
struct Crossing {
  double probability = kNoValue;
  double p05 = kNoValue, p50 = kNoValue, p95 = kNoValue;
  double at_end = kNoValue;
  double typical = kNoValue;  ///< The median of the members that get there; infinite if none does.
};

/// The summary of what a Branch's members did.
struct Forecast {
  std::string error{};  ///< Why there is none; then only `reply` is filled.
  std::vector<Fan> fans{};
  std::vector<Fan> readings{};  ///< For a backtest, one for each channel. An input's is empty.
  std::vector<Crossing> crossings{};  ///< One for each watch.
  std::size_t diverged = 0;
  std::vector<std::string> warnings{};   ///< Of the inputs' futures.
  std::vector<InputFuture> futures{};    ///< Those futures.
  std::vector<PlannedChange> advised{};  ///< Of advice: the whole plan.
  std::string reply{};                   ///< As published.
};

/// Runs the branch that was made for the question, and sums it up. For any thread; a failure
/// comes back in `error`.
Forecast run_forecast(Branch& branch, const Question& question, const Blueprint& blueprint,
                      const std::atomic<bool>& cancelled);

/// The summary of a result, and in `reply` its JSON. It means nothing once `cancelled` is set.
Forecast sum_up(const EnsembleResult& result, const Question& question, const Blueprint& blueprint,
                const std::atomic<bool>& cancelled, Json& reply);

/// The mean and percentiles of one number of each member, as a Fan of one time.
Fan spread_of(std::span<const double> members);

/// What every reply starts with.
Json reply_head(const Question& question);

/// The forecast whose reply is this error.
Forecast failed_forecast(const Question& question, std::string error);

}  // namespace twind::service
