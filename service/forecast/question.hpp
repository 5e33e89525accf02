#pragma once

#include <optional>
#include <string>

#include "service/wire/payloads.hpp"
#include "sim_core/kernel/branch.hpp"

namespace twind::service {

inline constexpr std::size_t kDefaultSteps = 100;
inline constexpr std::size_t kMostSteps = 10'000;
inline constexpr std::size_t kMostMembers = 100'000;
inline constexpr std::size_t kMostPlanValues = 5'000;
inline constexpr std::size_t kMostWatches = 32;
inline constexpr std::size_t kMostReplyNumbers = 500'000;  ///< About 10 MB of text.

/// One value of a plan, as the user wrote it.
struct PlannedChange {
  Duration after{};
  std::string name;
  double value = kNoValue;  ///< None if it is a word.
};

/// A forecast request, read and checked (docs/forecasts.md).
struct Question {
  ForecastSpec forecast_spec{};
  std::string id{};
  Time time{};                           ///< Of the start, as published.
  std::string token{};                   ///< As JSON text; empty if there is none.
  std::optional<Duration> deadline{};    ///< For the reply, from when the request came.
  std::vector<PlannedChange> changes{};  ///< In time order.
};

/// Reads a request put to twin `id` at `now`. Its times have `skew` added. Throws InputError.
/// Conditions are left for State::branch() to check.
Question read_question(const Json& request, const TwinSpec& spec, const std::string& id, Time now,
                       Duration skew = {});

/// The samples, all stamped `time`, for an object of names and values. Throws InputError.
std::vector<Sample> read_settings(const Json& values, const Blueprint& blueprint, Time time);

}  // namespace twind::service
