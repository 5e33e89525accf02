#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "service/twin/twin_spec.hpp"
#include "sim_core/equations/graph/formula.hpp"

namespace twind::service {

/// An alarm on the present. Its formulas are over condition_names().
struct PresentAlarm {
  std::string name;
  std::string text;  ///< `when`, as written.
  Formula when;
  std::optional<Formula> clear{};
  Duration wait{};  ///< Its `for`.
};

struct PresentAlarms {
  std::vector<PresentAlarm> list;
  std::vector<Settable> constants;  ///< Numbers that conditions use, though no Report has them.
  absl::TimeZone zone;              ///< Of `hour`.
  std::vector<std::uint32_t> sensors{};  ///< Those that conditions speak of, in order.
  std::vector<std::string> names{};      ///< As condition_names().
};

/// The quantities, the constants, each quantity's NAME_sd, kClockNames, and each sensor's
/// NAME.reading, .residual and .nis. Of two that are the same, the first counts.
std::vector<std::string> condition_names(const Blueprint& blueprint, const PresentAlarms& alarms);

/// `state` with the spec's alarms on the present, which change no bit of it. They are judged by
/// events in a calendar, so they are replayed, and undone, like everything else. In a report,
/// an alarm's `in` is the time until it changes, if its condition stays as it is.
std::unique_ptr<State> with_alarms(const TwinSpec& spec, std::unique_ptr<State> state);

}  // namespace twind::service
