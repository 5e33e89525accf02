#include "service/twin/twin_spec.hpp"

#include "service/ahead/past_keeping_state.hpp"
#include "service/alarms/alarmed_state.hpp"
#include "service/twin/interpolating_state.hpp"
#include "service/twin/timeout_state.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::service {

const estimation::FilterDesign& filter_of(const TwinSpec& spec, std::string_view refusal) {
  const auto* filter = std::get_if<std::shared_ptr<const estimation::FilterDesign>>(&spec.design);
  if (filter == nullptr) throw InputError({spec.file}, std::string(refusal));
  return **filter;
}

std::unique_ptr<State> make_state(const TwinSpec& spec, const Asset& asset) {
  const Blueprint& blueprint = *spec.blueprint;
  std::unique_ptr<State> state = with_interpolation(blueprint, blueprint.make_state(asset));
  return with_alarms(spec, with_timeouts(spec, with_input_pasts(spec, std::move(state))));
}

}  // namespace twind::service
