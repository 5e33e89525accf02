#include "service/requests/present_setting.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {

double present_setting(const std::string& name, const Blueprint& blueprint, const State& state) {
  const auto settable = std::ranges::find(blueprint.settables, name, &Settable::name);
  const bool is_published =
      std::ranges::find(blueprint.quantities, name, &Quantity::name) != blueprint.quantities.end();
  if (settable == blueprint.settables.end() || is_published) {
    throw InputError(
        fmt::format("setting is {}; name one of the info's `settable`", in_quotes(name)));
  }
  return state.setting(settable->signal);
}

}  // namespace twind::service
