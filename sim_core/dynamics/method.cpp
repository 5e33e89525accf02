#include "sim_core/dynamics/method.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind {
namespace {

constexpr std::array<std::string_view, 3> kNames{"auto", "euler", "rk4"};

}  // namespace

Method parse_method(std::string_view name) {
  const auto* const found = std::ranges::find(kNames, name);
  if (found == kNames.end()) {
    throw InputError("there is no solver " + in_quotes(name) + "; use auto, euler or rk4");
  }
  return static_cast<Method>(found - kNames.begin());
}

std::string_view name_of(Method method) { return kNames.at(static_cast<std::size_t>(method)); }

std::size_t stage_count(Method method) {
  switch (method) {
    case Method::euler:
      return 1;
    case Method::rk4:
      return 4;
    case Method::automatic:
      break;
  }
  throw std::logic_error("this method has no fixed step");
}

// Within its step, Euler's method is a line, and the other has a cubic of third order.
double dense_rise(Method method, double fraction, const std::array<double, 4>& rates) {
  const double s = fraction;
  if (stage_count(method) == 1) return s * rates[0];
  const double middle = s * s * (3 - 2 * s) / 3, last = s * s * (4 * s - 3) / 6;
  return (s - 2 * middle - last) * rates[0] + middle * (rates[1] + rates[2]) + last * rates[3];
}

}  // namespace twind
