#include "sim_core/dynamics/method.hpp"

#include <algorithm>
#include <array>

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

}  // namespace twind
