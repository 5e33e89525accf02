#include "service/files/models/wrap_key.hpp"

#include <cmath>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/equations/graph/formula.hpp"

namespace twind::service {
namespace {

constexpr double kShortestPeriod = 1e-60, kLongestPeriod = 1e60;
constexpr double kPeriodTolerance = 1e-4;
constexpr std::string_view kWrapHelp =
    R"(write the period, such as 360 or "2*pi", or the ends of a turn, such as [-180, 180])";

double read_constant(const TomlValue& value) {
  return value.is_string() ? Formula(value.string(), {}, value.place())({}) : value.number();
}

}  // namespace

Wrap read_wrap(const TomlValue& value) {
  Wrap wrap;
  if (value.is_number() || value.is_string()) {
    wrap.period = read_constant(value);
  } else if (value.is_array() && value.elements().size() == 2) {
    wrap.low = read_constant(value.elements()[0]);
    wrap.period = read_constant(value.elements()[1]) - wrap.low;
  } else {
    value.refuse(fmt::format("is neither a number nor a pair of them; {}", kWrapHelp));
  }
  if (wrap.period >= kShortestPeriod && wrap.period <= kLongestPeriod) return wrap;
  value.refuse(fmt::format("is {}{}, but must be above 0 (from {} to {}); {}",
                           value.is_array() ? "a period of " : "", wrap.period, kShortestPeriod,
                           kLongestPeriod, kWrapHelp));
}

bool is_same_period(double a, double b) { return std::abs(a - b) <= kPeriodTolerance * a; }

void require_free_turning(const Variable& variable, double period, const TomlValue& wrap) {
  if (!is_same_period(period, variable.max - variable.min)) return;
  wrap.refuse(fmt::format(
      "lets {} go round, but its min of {:g} and max of {:g} would stop it there; remove those two "
      "if it turns freely, or `wrap` if it does not",
      in_quotes(variable.name), variable.min, variable.max));
}

}  // namespace twind::service
