#pragma once

#include <optional>
#include <string>

#include "estimation/advice/advice.hpp"
#include "service/wire/payloads.hpp"
#include "sim_core/kernel/branch.hpp"

namespace twind::service {

inline constexpr std::size_t kDefaultSteps = 100;
inline constexpr std::size_t kMostSteps = 10'000;
inline constexpr std::size_t kMostMembers = 100'000;
inline constexpr std::size_t kMostWatches = 32;
inline constexpr std::size_t kMostReplyNumbers = 500'000;  ///< About 10 MB of text.

/// One value of a plan, as the user wrote it.
struct PlannedChange {
  Duration after{};
  std::string name;
  double value = kNoValue;  ///< None if it is a word or a rule.
  std::string text{};       ///< As JSON.
};

enum class Verb { forecast, advise };

/// A forecast or advise request, read and checked (docs/reference/forecasts.md,
/// docs/reference/advice.md).
struct Question {
  ForecastSpec forecast_spec{};
  std::string id{};
  Time time{};                                     ///< Of the start, as published,
  Time start{};                                    ///< and on the twin's own clock.
  std::string token{};                             ///< As JSON text; empty if there is none.
  std::optional<Duration> deadline{};              ///< For the reply, from when the request came.
  std::vector<PlannedChange> changes{};            ///< In time order.
  std::optional<estimation::AdviceSpec> advice{};  ///< All but its `forecast`.

  /// From look_ahead(): each input's future in a word, and what is amiss with any.
  std::vector<std::pair<std::string, std::string_view>> assumes{};
  std::vector<std::string> warnings{};
};

/// The keys that a request may have.
std::vector<std::string> keys_of(Verb verb);

/// Reads a request put to twin `id` at `now`. Its times have `skew` added. Throws InputError.
/// Expressions are left for State::branch() to check.
Question read_question(const Json& request, const TwinSpec& spec, const std::string& id, Time now,
                       Duration skew = {}, Verb verb = Verb::forecast);

}  // namespace twind::service
